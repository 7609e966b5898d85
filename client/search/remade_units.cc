#include "client/search/remade_units.h"

#include <algorithm>
#include <map>
#include <vector>

#include "workunits/intake/unit_making.h"

namespace chirpgrid {
namespace {

// Whether a unit is made from what the split has at that place.
bool draws_on(const UnitAddress& unit, const UnitPlace& place) {
  const UnitPlace& own = unit.place;
  // Spectra of voltages are joined from all the slots of their time, with margins from either side.
  if (unit.part->bands.empty() || !holds_spectra(unit.part->streams[unit.stream].typical_unit))
    return place.band == own.band && place.slot == own.slot;
  const double width_hz = place.usable.high_hz - place.usable.low_hz;
  return place.usable.low_hz - width_hz / 2 <= own.usable.high_hz &&
         place.usable.high_hz + width_hz / 2 >= own.usable.low_hz &&
         place.start_s < own.start_s + own.duration_s &&
         own.start_s < place.start_s + place.duration_s;
}

bool is_at(const UnitAddress& address, const PlannedUnit& made) {
  return made.part == address.part && made.stream == address.stream &&
         made.place.band == address.place.band && made.place.slot == address.place.slot;
}

}  // namespace

void UnitRemaker::remake(std::span<const UnitAddress> wanted,
                         const std::function<void(size_t, const SplitUnit&)>& visit) const {
  std::map<const SearchInput*, std::vector<size_t>> by_input;
  for (size_t i = 0; i < wanted.size(); ++i) by_input[wanted[i].input].push_back(i);
  for (const auto& [input, indices] : by_input) {
    const std::unique_ptr<Recording> recording = reopen_recording(*input, reading);
    const RecordingDescription& description = recording->description();
    std::map<size_t, std::vector<size_t>> by_first_stream;
    for (const size_t i : indices)
      by_first_stream[stream_to_resume_at(description, wanted[i].stream)].push_back(i);

    for (const auto& group : by_first_stream) {
      UnitOrder order{input->plan.value(), input->facts, splitting, group.first};
      order.only_first_group = true;
      order.options.is_wanted = [&](const UnitPlace& place) {
        return std::ranges::any_of(group.second,
                                   [&](size_t i) { return draws_on(wanted[i], place); });
      };
      order.on_unit = [&](const PlannedUnit& made) {
        for (const size_t i : group.second) {
          if (is_at(wanted[i], made)) visit(i, made);
        }
      };
      make_units(*recording, order);
    }
  }
}

}  // namespace chirpgrid
