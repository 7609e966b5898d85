// The scans of cadences and their samples, wherever they are: in a server's stored units, or in the
// files of a search with no server.

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "workunits/signals/catalogue.h"
#include "workunits/signals/searched_unit.h"

namespace chirpgrid {

struct CadenceRecording : RecordingFacts {
  RecordingId id{};
  ProjectId project{};
};

// What is known of a unit without its samples.
struct ScanUnit {
  UnitFrame frame;
  v1::Cleaning blindness;  // Without the strong signals.
  bool is_searched = true;
  // The tone search's spectra of voltages repeat other units, which also have what cleaning took.
  bool is_measured = true;
};

inline ScanUnit scan_unit_of(const SearchedUnit& unit) {
  ScanUnit known{unit.frame, {}};
  *known.blindness.mutable_blinded() = unit.cleaning.blinded();
  known.blindness.set_blinded_share(unit.cleaning.blinded_share());
  known.is_measured = unit.settings.samples().encoding() != v1::Samples::SPECTRA_COMPLEX_INT8;
  return known;
}

struct UnitSamples {
  SearchedUnit unit;  // With its frame and its samples' data, and no records.
  // Its samples before cleaning, as in SplitUnit, if they were asked for.
  std::string recorded;
  int polarisation = 0;
  const ResultReader* reader = nullptr;
};

class ScanArchive {
 public:
  virtual ~ScanArchive() = default;

  // Those that have a cadence.
  virtual std::vector<CadenceRecording> recordings() = 0;
  virtual std::vector<ScanUnit> units_of(RecordingId id) = 0;
  // Visits those of the units whose samples are still there, in any order.
  virtual void read_units(RecordingId id, const std::vector<UnitId>& units, bool with_recorded,
                          const std::function<void(const UnitSamples&)>& visit) = 0;
  // What was kept of its spectra when its samples were freed.
  virtual std::vector<UnitRow> kept_rows(RecordingId /*id*/) { return {}; }
};

}  // namespace chirpgrid
