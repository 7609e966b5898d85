#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "server/store/work/units.h"
#include "workunits/intake/unit_making.h"

namespace chirpgrid::server {

// While a recording is added, it puts sources in bundles, and finds them again for the recipes that
// name them. server/scheduler/sharing.h has the idea.
class SourceBook {
 public:
  // `name` must differ between any two searches, and between the ranges of one.
  SourceBook(std::string name, const std::vector<Stream>& streams)
      : name_(std::move(name)), streams_(streams) {}

  // Fills in the row's bundle, or its recipe and sources. It needs the row's digest.
  void enter(const PlannedUnit& made, store::NewUnit& row);
  // No later recipe may name an earlier source.
  void forget_sources() { digests_.clear(); }

 private:
  [[nodiscard]] store::BundlePlace bundle_place_of(const PlannedUnit& made) const;

  std::string name_;
  const std::vector<Stream>& streams_;
  std::map<std::tuple<size_t, int64_t, int>, std::string> digests_;  // By stream, slot and band.
};

}  // namespace chirpgrid::server
