#include "workunits/tones/voltages/band_spool.h"

#include <fcntl.h>

#include <random>

namespace chirpgrid::tones {
namespace {

OpenFile open_nameless(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / (".split-" + std::to_string(std::random_device()()));
  OpenFile file(path, O_RDWR | O_CREAT | O_EXCL, 0600);
  std::filesystem::remove(path);
  return file;
}

}  // namespace

BandSpool::BandSpool(const std::filesystem::path& folder, const StreamLayout& layout,
                     int64_t slots_kept)
    : file_(open_nameless(folder)),
      bands_(layout.bands),
      slots_kept_(slots_kept),
      unit_bytes_(2 * int64_t{layout.unit_samples}) {}

void BandSpool::write(int64_t slot, int band, std::string_view samples) {
  file_.write_at(place_of(slot, band) * unit_bytes_, samples);
  slot_in_place_[place_of(slot, band)] = slot;
}

std::optional<std::string> BandSpool::read(int64_t slot, int band, SampleRange samples) const {
  const auto held = slot_in_place_.find(place_of(slot, band));
  if (held == slot_in_place_.end() || held->second != slot) return std::nullopt;
  return file_.read_at(held->first * unit_bytes_ + 2 * samples.first, 2 * samples.count);
}

}  // namespace chirpgrid::tones
