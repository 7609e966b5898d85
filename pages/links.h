// Where a page's links lead, and where its pictures come from. The site has a path for each. A
// report has anchors, and holds its pictures itself.

#pragma once

#include <cstdint>
#include <string>

namespace chirpgrid::pages {

// An empty URL means that there is nothing to link to.
class Links {
 public:
  virtual ~Links() = default;

  virtual std::string signal(uint64_t id) const = 0;
  virtual std::string recording(uint64_t id) const = 0;
  virtual std::string event(uint64_t id) const = 0;

  virtual std::string signal_waterfall(uint64_t id) const = 0;
  virtual std::string recording_waterfall(uint64_t id, int panel, bool narrow) const = 0;
  virtual std::string event_waterfall(uint64_t id, int panel) const = 0;

  // Only the site has these.
  virtual std::string signal_json(uint64_t /*id*/) const { return ""; }
  virtual std::string recording_json(uint64_t /*id*/) const { return ""; }
  virtual std::string event_json(uint64_t /*id*/) const { return ""; }
  virtual std::string signals_of(uint64_t /*recording_id*/) const { return ""; }
  virtual std::string project(const std::string& /*name*/) const { return ""; }
  virtual std::string cadence(const std::string& /*name*/) const { return ""; }
};

}  // namespace chirpgrid::pages
