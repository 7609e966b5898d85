// The scans of a search with no server. Their units are made again from the files.

#pragma once

#include <utility>

#include "client/search/local_catalogue.h"

namespace chirpgrid {

// Gives the recordings that are scans of a cadence their roles, and says so on standard error.
// Says whether there are any.
bool infer_roles(std::vector<SearchInput>& inputs);

class LocalScans final : public ScanArchive {
 public:
  // The catalogue must be finished.
  LocalScans(LocalCatalogue& catalogue, UnitRemaker remaker)
      : catalogue_(catalogue), remaker_(std::move(remaker)) {}

  std::vector<CadenceRecording> recordings() override;
  std::vector<ScanUnit> units_of(RecordingId id) override;
  void read_units(RecordingId id, const std::vector<UnitId>& units, bool with_recorded,
                  const std::function<void(const UnitSamples&)>& visit) override;

 private:
  LocalCatalogue& catalogue_;
  UnitRemaker remaker_;
};

}  // namespace chirpgrid
