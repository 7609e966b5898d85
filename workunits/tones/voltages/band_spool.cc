#include "workunits/tones/voltages/band_spool.h"

#include <algorithm>
#include <utility>

namespace chirpgrid::tones {

BandSpool::BandSpool(const std::filesystem::path& folder, const StreamLayout& layout,
                     int64_t slots_kept)
    : file_(open_nameless_file(folder)),
      bands_(layout.bands),
      slots_kept_(slots_kept),
      unit_bytes_(2 * int64_t{layout.unit_samples}) {}

void BandSpool::write(int64_t slot, int band, std::string_view samples,
                      std::vector<SampleRange> gaps) {
  file_.write_at(place_of(slot, band) * unit_bytes_, samples);
  held_[place_of(slot, band)] = {slot, std::move(gaps)};
}

std::vector<SampleRange> BandSpool::recorded_parts(int64_t slot, int band,
                                                   SampleRange samples) const {
  const auto held = held_.find(place_of(slot, band));
  if (held == held_.end() || held->second.slot != slot) return {};
  std::vector<SampleRange> parts;
  int64_t first = samples.first;
  for (const SampleRange& gap : held->second.gaps) {
    if (gap.first >= samples.end()) break;
    if (gap.first > first) parts.push_back({first, gap.first - first});
    first = std::max(first, gap.end());
  }
  if (first < samples.end()) parts.push_back({first, samples.end() - first});
  return parts;
}

std::string BandSpool::read(int64_t slot, int band, SampleRange samples) const {
  return file_.read_at(place_of(slot, band) * unit_bytes_ + 2 * samples.first, 2 * samples.count);
}

}  // namespace chirpgrid::tones
