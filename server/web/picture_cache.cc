#include "server/web/picture_cache.h"

#include <fmt/core.h>

#include "server/base/refusal.h"

namespace chirpgrid::server::web {
namespace {

constexpr double kDrawingsPerS = 0.5;
constexpr Seconds kDrawingBurst{20};
constexpr size_t kPictureCacheBytes = size_t{64} << 20;
constexpr Seconds kPictureLifetime = std::chrono::hours(24);

// A signal changes as more of its detections come in.
std::string picture_key(const SignalRow& row) {
  const Signal& signal = row.signal;
  return fmt::format("{} {} {} {} {} {} {}", number(row.id), number(row.unit_id),
                     detection_type_name(signal.type), signal.detections, signal.time_s,
                     signal.frequency_hz, signal.drift_hz_per_s);
}

}  // namespace

PictureCache::PictureCache(store::DataFolder folder)
    : folder_(std::move(folder)),
      limiter_(kDrawingsPerS, kDrawingBurst),
      cache_(kPictureCacheBytes, kPictureLifetime) {}

std::shared_ptr<const SignalPictures> PictureCache::get(sqlite::Database& db, const SignalRow& row,
                                                        const Peer& visitor) {
  const std::string key = picture_key(row);
  if (const auto* known = cache_.find(key)) return *known;
  count_drawing(visitor);
  auto drawn = std::make_shared<const SignalPictures>(draw_signal(db, folder_, row.id).value());
  // Missing samples may come back.
  if (!drawn->png.empty()) cache_.add(key, drawn, drawn->png.size() + drawn->plots.SpaceUsedLong());
  return drawn;
}

void PictureCache::count_drawing(const Peer& visitor) {
  if (!visitor.loopback && !limiter_.allow(visitor.network, 1)) {
    throw Refusal(Refusal::Kind::kTryLater, "too many new pictures; try again in a few seconds");
  }
}

}  // namespace chirpgrid::server::web
