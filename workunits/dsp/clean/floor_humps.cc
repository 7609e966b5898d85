#include "workunits/dsp/clean/floor_humps.h"

#include <optional>

#include "workunits/dsp/clean/band_spectrum.h"

namespace chirpgrid::clean {
namespace {

// A strong signal that is there for a quarter of the time raises the floor by less.
constexpr float kLeastFloorHump = 3;
// What is both wider and higher is the receiver's pass band, unless it has the kurtosis of data.
constexpr double kWidestHighHump = 1.0 / 12;
constexpr float kHighestWideHump = 1e4;
constexpr double kMostDataKurtosis = 1.7;
constexpr float kHighestDataHump = 1e8;       // Only a stop band lies further under a signal.
constexpr double kNarrowestSpeechBand = 0.2;  // A receiver for speech passes more than this.
// So far outside a hump, a signal has fallen to this height. A receiver's slope has not.
constexpr double kFlankWidth = 1.0 / 64;
constexpr float kMostFootHeight = 1.5;
// By the last frequencies of a sub-band that can be measured, a signal has fallen so far.
constexpr double kOutermostWidth = 0.01;
constexpr double kLeastFall = 10;

// Its points count from -0.5 on.
class HumpFinder {
 public:
  HumpFinder(const Band& band, std::vector<float> shape)
      : band_(band), shape_(std::move(shape)), points_(std::ssize(shape_)) {
    std::rotate(shape_.begin(), shape_.begin() + points_ / 2, shape_.end());
  }

  std::vector<Patch> find(BlindMap& blind) {
    const std::vector<float> beside = levels_beside();
    std::vector<Patch> humps;
    for (int64_t first = 0; first < points_; ++first) {
      int64_t end = first;
      float height = 0;
      for (; end < points_ && shape_[end] > kLeastFloorHump * beside[end]; ++end) {
        height = std::max(height, shape_[end] / beside[end]);
      }
      const Box box = box_of(first, end);
      if (end > first && !is_pass_band(box, height)) {
        for (int64_t i = first; i < end; ++i)
          blind.add(box_of(i, i + 1), 1 - std::sqrt(beside[i] / shape_[i]));
        if (!may_be_end_of_pass_band(box))
          humps.push_back({box, box.end / 2, (box.low + box.high) / 2, height, points_});
      }
      first = end;
    }
    return humps;
  }

 private:
  [[nodiscard]] float height_at(int64_t point) const { return shape_[point & (points_ - 1)]; }

  [[nodiscard]] Box box_of(int64_t first, int64_t end) const {
    const auto border = [&](int64_t point) {
      return (static_cast<double>(point) - 0.5) / static_cast<double>(points_) - 0.5;
    };
    return {0, static_cast<double>(band_.size()), border(first), border(end)};
  }

  // Few bands need it.
  const BandSpectrum& spectrum() {
    if (!spectrum_) spectrum_.emplace(band_, SampleRange{0, band_.size()});
    return *spectrum_;
  }

  bool is_data(const Box& box) {
    return spectrum().kurtosis(box.low, box.high) < kMostDataKurtosis;
  }

  bool is_pass_band(const Box& box, float height) {
    if (box.width() < kWidestHighHump || height < kHighestWideHump) return false;
    return height >= kHighestDataHump || (box.width() >= kNarrowestSpeechBand && !is_data(box));
  }

  // The two ends of a recording's band are one frequency, so a signal at one may go on at the
  // other.
  bool has_signal_at_ends() {
    int64_t first = 0;
    int64_t end = 0;
    while (first > -points_ && height_at(first - 1) > kLeastFloorHump) --first;
    while (end < points_ && height_at(end) > kLeastFloorHump) ++end;
    if (first == end) return false;
    const int64_t flank = std::llround(kFlankWidth * static_cast<double>(points_));
    const float foot = std::max(height_at(first - 1 - flank), height_at(end + flank));
    const Box box = box_of(first, end);
    return (box.width() < kWidestHighHump && foot < kMostFootHeight) || is_data(box);
  }

  // For each point: the usual level, or more where the receiver's slope rises towards an end of the
  // recording's band. A sub-band's floor may fall again in the next.
  std::vector<float> levels_beside() {
    std::vector<float> beside(points_, 1);
    if (band_.is_filtered() || has_signal_at_ends()) return beside;
    float below = INFINITY;
    float above = INFINITY;
    for (int64_t i = 0, mirror = points_ - 1; i < points_; ++i, --mirror) {
      below = std::min(below, shape_[i]);
      above = std::min(above, shape_[mirror]);
      beside[i] = std::max(beside[i], below);
      beside[mirror] = std::max(beside[mirror], above);
    }
    return beside;
  }

  // Whether it leaves a sub-band, and neither is data nor falls again just outside.
  bool may_be_end_of_pass_band(const Box& box) {
    if (!band_.is_filtered() || std::max(-box.low, box.high) < band_.filter_edge) return false;
    const double side = box.high > -box.low ? 1 : -1;
    const auto density = [&](double near, double far) {
      const auto [low, high] = std::minmax({side * near, side * far});
      return spectrum().density(low, high);
    };
    const double inner = std::min(side * box.low, side * box.high);
    return density(inner, band_.filter_edge) <
               kLeastFall * density(kMeasurableHalfWidth - kOutermostWidth, kMeasurableHalfWidth) &&
           !is_data(box);
  }

  const Band& band_;
  std::vector<float> shape_;
  int64_t points_;
  std::optional<BandSpectrum> spectrum_;
};

}  // namespace

std::vector<Patch> floor_humps(const Band& band, std::vector<float> shape, BlindMap& blind) {
  return HumpFinder(band, std::move(shape)).find(blind);
}

}  // namespace chirpgrid::clean
