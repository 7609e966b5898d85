#include "client/search/local_scans.h"

#include <algorithm>
#include <set>

#include "workunits/input_error.h"
#include "workunits/signals/events/inference.h"

namespace chirpgrid {

bool infer_roles(std::vector<SearchInput>& inputs) {
  std::vector<RecordingFacts*> recordings;
  for (SearchInput& input : inputs) {
    if (input.plan) recordings.push_back(&input.facts);
  }
  for (const std::string& note : infer_cadences(recordings).notes) tell("gpuclient", note);
  return std::ranges::any_of(recordings, [](const auto* one) { return !one->cadence.empty(); });
}

std::vector<CadenceRecording> LocalScans::recordings() {
  std::vector<CadenceRecording> scans;
  for (int64_t id = 1; id <= catalogue_.recordings(); ++id) {
    const RecordingFacts facts = catalogue_.recording(RecordingId{id});
    if (!facts.cadence.empty()) scans.push_back({facts, RecordingId{id}});
  }
  return scans;
}

std::vector<ScanUnit> LocalScans::units_of(RecordingId id) {
  return {catalogue_.units_of(id).begin(), catalogue_.units_of(id).end()};
}

void LocalScans::read_units(RecordingId id, const std::vector<UnitId>& units, bool with_recorded,
                            const std::function<void(const UnitSamples&)>& visit) {
  const std::set<UnitId> wanted(units.begin(), units.end());
  std::vector<UnitAddress> addresses;
  std::vector<UnitFrame> frames;
  for (const LocalCatalogue::RecordingUnit& unit : catalogue_.units_of(id)) {
    if (!wanted.contains(unit.frame.unit)) continue;
    addresses.push_back(unit.address);
    frames.push_back(unit.frame);
  }
  try {
    remaker_.remake(addresses, [&](size_t i, const SplitUnit& made) {
      visit({{frames[i], made.unit},
             with_recorded ? made.recorded : "",
             catalogue_.streams_of(id).at(addresses[i].stream).polarisation,
             &addresses[i].part->analysis->result_reader()});
    });
  } catch (const InputError& error) {
    // The rows will say that this scan was not measured, which is better than no rows at all.
    tell(catalogue_.recording(id).name,
         std::string("warning: events cannot be measured in it: ") + error.what());
  }
}

}  // namespace chirpgrid
