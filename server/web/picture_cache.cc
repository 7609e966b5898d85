#include "server/web/picture_cache.h"

#include <fmt/core.h>

#include "server/base/refusal.h"
#include "server/signals/catalogue.h"

namespace chirpgrid::server::web {
namespace {

constexpr double kDrawingsPerS = 0.5;
constexpr Seconds kDrawingBurst{20};
constexpr size_t kPictureCacheBytes = size_t{64} << 20;
constexpr Seconds kPictureLifetime = std::chrono::hours(24);

void copy_curve(const std::vector<PlotPoint>& points, v1::SignalPlots::Curve& curve) {
  for (const PlotPoint& point : points) {
    curve.add_x(point.x);
    curve.add_y(point.y);
  }
}

v1::SignalPlots plots_of(const SignalPictures& pictures) {
  v1::SignalPlots plots;
  plots.set_why_missing(pictures.why_missing);
  if (const auto& waterfall = pictures.waterfall) {
    v1::SignalPlots::Waterfall& out = *plots.mutable_waterfall();
    out.set_left_hz(waterfall->left_hz);
    out.set_right_hz(waterfall->right_hz);
    out.set_top_s(waterfall->top_s);
    out.set_bottom_s(waterfall->bottom_s);
    out.set_darkest_db(waterfall->darkest_db);
    out.set_brightest_db(waterfall->brightest_db);
    copy_curve(waterfall->track, *out.mutable_track());
  }
  if (const auto& spectra = pictures.spectra) {
    v1::SignalPlots::Spectra& out = *plots.mutable_spectra();
    out.set_center_hz(spectra->centre_hz);
    out.set_first_s(spectra->first_s);
    out.set_last_s(spectra->last_s);
    copy_curve(spectra->before, *out.mutable_before());
    copy_curve(spectra->after, *out.mutable_after());
  }
  if (const auto& profile = pictures.profile) {
    v1::SignalPlots::Shape& out = *plots.mutable_shape();
    out.set_title(profile->title);
    out.set_x_label(profile->x_label);
    out.set_y_label(profile->y_label);
    copy_curve(profile->measured, *out.mutable_measured());
    copy_curve(profile->fitted, *out.mutable_fitted());
  }
  return plots;
}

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

std::shared_ptr<const PictureCache::Drawn> PictureCache::get(sqlite::Database& db,
                                                             const SignalRow& row,
                                                             const Peer& visitor) {
  const std::string key = picture_key(row);
  if (const auto* known = cache_.find(key)) return *known;
  if (!visitor.loopback && !limiter_.allow(visitor.network, 1)) {
    throw Refusal(Refusal::Kind::kTryLater, "too many new pictures; try again in a few seconds");
  }
  const SignalPictures pictures = draw_signal(db, folder_, row.id).value();
  auto drawn = std::make_shared<const Drawn>(
      Drawn{plots_of(pictures), pictures.waterfall ? pictures.waterfall->png : ""});
  // Missing samples may come back.
  if (pictures.waterfall) cache_.add(key, drawn, drawn->png.size() + drawn->plots.SpaceUsedLong());
  return drawn;
}

}  // namespace chirpgrid::server::web
