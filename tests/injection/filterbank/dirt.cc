#include "tests/injection/filterbank/dirt.h"

#include <fmt/core.h>

#include <algorithm>

#include "tests/injection/draws.h"

namespace chirpgrid {
namespace {

class DirtMaker {
 public:
  DirtMaker(DirtyScene& dirty, uint64_t seed) : dirty_(dirty), draws_(seed) {}

  void add(std::string_view kind, double channel) {
    SceneTone source{channel + draws_.between(-100, 100), drift(0.1, 3)};
    double clear_channels = 12;
    if (kind == "steady" || kind == "comb") source.drift_hz_per_s = 0;
    if (kind == "too-fast") source.drift_hz_per_s = drift(5, 30);
    source.cn0_hz = cn0_for(draws_.log_between(40, 20'000), source.drift_hz_per_s);
    if (kind == "blinding") {
      source.drift_hz_per_s *= draws_.one_in(2) ? 0 : 1;
      source.cn0_hz = draws_.log_between(1e3, 1e6);
    }
    if (kind == "curved") source.bend_hz_per_s2 = draws_.sign() * draws_.log_between(0.0005, 0.01);
    if (kind == "keyed")
      source.is_on = [keys = draws_.seed() | 0x11](int64_t row) {
        return (keys >> row % 64 & 1) != 0;
      };
    if (kind == "blip") {
      source = {source.channel, 0, cn0_for(draws_.log_between(100, 20'000), 0)};
      source.is_on = on_for(1);
    }
    if (kind == "wide-line") widen(source, draws_.log_between(1.5, 10), 1, 300);
    if (kind.ends_with("hump")) widen(source, draws_.log_between(25, 200), 0.7, 100);
    if (kind == "brief-hump") source.is_on = on_for(draws_.whole_between(1, 5));
    if (kind == "moving-hump") source.drift_hz_per_s = drift(0.2, 2);
    clear_channels += 5 * source.width_channels + std::sqrt(source.cn0_hz / shape().channel_hz);
    add_source(source);
    add_company(kind, source, clear_channels);
    add_probes(source, clear_channels);
  }

 private:
  [[nodiscard]] const SpectraShape& shape() const { return dirty_.scene.shape; }
  double drift(double least, double most) {
    return draws_.sign() * draws_.log_between(least, most);
  }

  // For so many standard deviations along its path.
  [[nodiscard]] double cn0_for(double sigmas, double drift_hz_per_s) const {
    const double smear = drift_hz_per_s * shape().spectrum_s / shape().channel_hz;
    return dirty_.scene.cn0_hz_for(sigmas * std::pow(3 + smear * smear, 0.25));
  }

  std::function<bool(int64_t)> on_for(int rows) {
    const int first = draws_.whole_between(0, static_cast<int>(shape().spectra) - rows);
    return [=](int64_t row) { return row >= first && row < first + rows; };
  }

  // Its peak is between these shares of Green Bank's noise.
  void widen(SceneTone& source, double width_channels, double lowest, double highest) {
    const double peak = draws_.log_between(lowest, highest) *
                        std::sqrt(kGreenBankDegreesOfFreedom / dirty_.scene.degrees_of_freedom);
    source = {source.channel, 0, 2.5 * peak * width_channels * shape().channel_hz, 0,
              width_channels};
  }

  void add_source(const SceneTone& source) {
    dirty_.sources.push_back(source);
    dirty_.scene.tones.push_back(source);
  }

  void add_company(std::string_view kind, const SceneTone& source, double& clear_channels) {
    if (kind == "crossing") {
      const double other = -std::copysign(draws_.between(0.3, 3), source.drift_hz_per_s);
      add_source({source.channel + draws_.between(-10, 10), other,
                  cn0_for(draws_.log_between(40, 20'000), other)});
    }
    if (kind == "sidebands") {
      const double away = draws_.between(50, 120) / shape().channel_hz;
      const double cn0_hz = source.cn0_hz * draws_.log_between(0.001, 0.05);
      for (const double side : {-away, away}) {
        dirty_.scene.tones.push_back({source.channel + side, source.drift_hz_per_s, cn0_hz});
      }
      clear_channels += away;
    }
    if (kind == "comb") {
      const double step = draws_.between(25, 80);
      for (int tooth = 1; tooth < 10; ++tooth) {
        add_source({source.channel - tooth * step, 0, source.cn0_hz * draws_.between(0.7, 1)});
      }
    }
  }

  // One runs beside the source. Another crosses it, unless it is so wide as to hide that.
  void add_probes(const SceneTone& source, double clear_channels) {
    constexpr double kProbeSigmas = 15;
    const double duration_s = dirty_.scene.duration_s();
    const double bend_channels =
        std::abs(source.bend_hz_per_s2) * duration_s * duration_s / 8 / shape().channel_hz;
    const double smear = std::abs(source.drift_hz_per_s) * shape().spectrum_s / shape().channel_hz;
    const auto add_probe = [&](double channel, double drift_hz_per_s) {
      dirty_.probes.push_back({channel, drift_hz_per_s, cn0_for(kProbeSigmas, drift_hz_per_s)});
      dirty_.scene.tones.push_back(dirty_.probes.back());
    };
    if (std::abs(source.drift_hz_per_s) < kDirtDriftHzPerS) {
      add_probe(
          source.channel + (clear_channels + 3 * smear + bend_channels) * draws_.between(1, 1.5),
          source.drift_hz_per_s + draws_.between(-0.02, 0.02));
    }
    const double across = -std::copysign(draws_.between(1.5, 3.5), source.drift_hz_per_s);
    if (6 * clear_channels < std::abs(across) * duration_s / shape().channel_hz &&
        dirty_.sources.back().drift_hz_per_s == source.drift_hz_per_s) {
      add_probe(source.channel + draws_.between(-20, 20), across);
    }
  }

  DirtyScene& dirty_;
  Draws draws_;
};

}  // namespace

DirtyScene::DirtyScene(const SpectraShape& shape, double degrees_of_freedom, std::string_view kind,
                       uint64_t seed)
    : scene(shape) {
  scene.seed = seed;
  scene.degrees_of_freedom = degrees_of_freedom;
  DirtMaker maker(*this, seed);
  for (int64_t end = kChannelsADirtSource; end <= shape.channels; end += kChannelsADirtSource) {
    maker.add(kind, static_cast<double>(end) - kChannelsADirtSource / 2.0);
  }
  scene.add_coarse_channels(std::min(shape.channels, kGreenBankFineChannels), 0.02);
}

DirtScore score_dirt(const DirtyScene& dirty, FoundRows rows) {
  DirtScore score;
  std::erase_if(rows, [](const FoundRow& row) { return row.has_flag("dc"); });
  const auto count_found = [&](const std::vector<SceneTone>& tones, std::string_view name) {
    int found = 0;
    for (const SceneTone& tone : tones) {
      if (take_row_of(dirty.scene, tone, rows)) {
        ++found;
      } else {
        score.missed.push_back(fmt::format("{} in channel {:.1f}, {:.3f} Hz/s, {:.3g} Hz", name,
                                           tone.channel, tone.drift_hz_per_s, tone.cn0_hz));
      }
    }
    return found;
  };
  score.probes_found = count_found(dirty.probes, "probe");
  score.sources_found = count_found(dirty.sources, "source");
  for (const FoundRow& row : rows) {
    std::string stray = describe_row(dirty.scene.shape, row);
    const double channel =
        (row.frequency_hz - dirty.scene.shape.lowest_hz) / dirty.scene.shape.channel_hz;
    const SceneTone nearest = std::ranges::min(
        dirty.sources, {}, [&](const SceneTone& one) { return std::abs(one.channel - channel); });
    score.strays.push_back(fmt::format("{}, near {:.1f}, {:.3f} Hz/s, {:.3g} Hz, width {:.1f}",
                                       stray, nearest.channel, nearest.drift_hz_per_s,
                                       nearest.cn0_hz, nearest.width_channels));
  }
  return score;
}

}  // namespace chirpgrid
