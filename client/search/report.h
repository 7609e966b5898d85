// gpuclient search --report: one page with pictures of all that a search has read and found.

#pragma once

#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "client/search/local_catalogue.h"
#include "client/search/remade_units.h"
#include "workunits/signals/events/event.h"

namespace chirpgrid {

class SearchReport {
 public:
  // Any thread may call these two. The inputs must outlive the report. A unit that was a file has
  // only its input for an address.
  void note_recording(RecordingId id, const SearchInput& input, std::span<const Stream> streams);
  void note_unit(const SearchedUnit& unit, const UnitAddress& address);

  struct Findings {
    Catalogue& catalogue;
    const WorkTally& work;
    std::span<const Event> events;
    ScanArchive& scans;
  };
  // It reads the recordings again. One that has changed since is only left without pictures.
  void write(const std::string& file, const Findings& findings, const UnitRemaker& remaker) const;
  // Likewise. Every row gets its pictures, or the reason why it has none.
  [[nodiscard]] std::map<SignalId, SignalPictures> draw(std::span<const SignalRow> rows,
                                                        Catalogue& catalogue, ScanArchive& scans,
                                                        const UnitRemaker& remaker) const;

 private:
  struct NotedRecording {
    const SearchInput* input = nullptr;
    std::vector<Stream> streams;
  };
  struct NotedUnit {
    SearchedUnit unit;
    UnitAddress address;
  };

  std::mutex mutex_;
  std::map<RecordingId, NotedRecording> recordings_;
  std::map<UnitId, NotedUnit> units_;  // Those that have detections.
  std::set<std::string> unit_files_;
};

}  // namespace chirpgrid
