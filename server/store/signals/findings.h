// All that was found in one unit: what its search detected, and the strong signals that the split
// took out before it.

#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "chirpgrid/v1/cleaning.pb.h"
#include "chirpgrid/v1/result.pb.h"

namespace chirpgrid::server::store {

// An index, as in a Hit, counts the result's detections and then the cleaning's.
struct Findings {
  v1::Result result;
  v1::Cleaning cleaning;

  [[nodiscard]] uint32_t size() const {
    return result.detections_size() + cleaning.detections_size();
  }
  // Such a detection has no coordinates in the unit's plan.
  [[nodiscard]] bool is_strong(uint32_t index) const {
    return static_cast<int>(index) >= result.detections_size();
  }
  // Throws std::out_of_range if there is none.
  [[nodiscard]] const v1::Detection& at(uint32_t index) const {
    if (index >= size()) {
      throw std::out_of_range("a signal names a detection that its unit lacks: restore a backup");
    }
    const auto place = static_cast<int>(index);
    return is_strong(index) ? cleaning.detections(place - result.detections_size())
                            : result.detections(place);
  }
};

// From a serialised v1::Result and v1::Cleaning. Nothing if either is damaged.
inline std::optional<Findings> parse_findings(const std::string& records,
                                              const std::string& cleaning) {
  Findings findings;
  if (!findings.result.ParseFromString(records) || !findings.cleaning.ParseFromString(cleaning)) {
    return std::nullopt;
  }
  return findings;
}

}  // namespace chirpgrid::server::store
