// Made-up bands full of interference: whether it hides tones, and whether it invents signals.

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <map>

#include "tests/injection/modes.h"

namespace chirpgrid {
namespace {

constexpr double kMostUnflaggedRowsARecording = 0.1;
constexpr double kStrengthToleranceDb = 1;
constexpr double kMostWanderHzPerS = 0.3;
// Where nothing is to drift, carriers wander by less than the 0.01 Hz/s that counts as a drift.
constexpr double kMostSteadyWanderHzPerS = 0.008;
constexpr double kInterfererOverDriftLimit = 10;

struct SearchedBand {
  HostileBand band;
  std::vector<MadeUpTone> tones;
  ExportedSignals rows;
};

struct InterfererCounts {
  int all = 0;
  int one_row = 0;
  int right_track = 0;   // As that one row.
  Tally right_strength;  // Of those on the right track that give a strength.
};

// At one and the same moment. Wandering is taken to go the worst way.
double closest_hz(const MadeUpTone& tone, const Carrier& carrier, double duration_s) {
  const double first_hz = tone.start_hz - carrier.start_hz;
  const double last_hz = first_hz + (tone.drift_hz_per_s - carrier.drift_hz_per_s) * duration_s;
  if (first_hz * last_hz <= 0) return 0;
  return std::min(std::abs(first_hz), std::abs(last_hz)) - carrier.wander_hz.amplitude;
}

double distance_hz(const ExportedSignal& row, const Interferer& interferer) {
  return std::abs(row.frequency_hz - interferer.carrier.frequency_hz(row.time_s));
}

std::vector<MadeUpTone> draw_tones(const Trial& trial, const HostileBand& band, Draws& draws) {
  const auto clearance_hz = [&](const MadeUpTone& track) {
    double least_hz = std::numeric_limits<double>::infinity();
    for (const Interferer& one : band.interferers) {
      least_hz = std::min(least_hz, closest_hz(track, one.carrier, trial.duration_s()));
    }
    return least_hz;
  };
  // Together they hold 1 or 2% of the noise's power.
  const int count = trial.layout.bands * std::clamp<int>(trial.longest_fft() / 4096, 1, 24);
  std::vector<MadeUpTone> tones = draw_clear_tracks(trial, count, clearance_hz, draws);
  for (MadeUpTone& tone : tones) {
    tone.power = kPromisedStrength * trial.threshold_cn0_hz() / trial.rate_hz();
  }
  return tones;
}

std::vector<SearchedBand> search_bands(const BenchRun& run, const Trial& trial,
                                       const InterferenceChoice& choice, bool with_drifts) {
  const BandRecipe recipe{
      .rate_hz = trial.rate_hz(),
      .duration_s = trial.duration_s(),
      .kinds = choice.kinds,
      .weakest_cn0_db_hz = to_db(trial.threshold_cn0_hz()),
      .strongest_db = choice.strongest_db,
      .least_drift_hz_per_s = trial.least_drift_hz_per_s(),
      .most_drift_hz_per_s = kInterfererOverDriftLimit * trial.settings.max_drift_hz_per_s,
      .most_wander_hz_per_s = with_drifts ? kMostWanderHzPerS : kMostSteadyWanderHzPerS};
  fmt::print("interference from {:.1f} to {:.1f} dB-Hz\n", recipe.weakest_cn0_db_hz,
             kSubBandDbHz + recipe.strongest_db);
  Campaign campaign(run.campaign);
  std::vector<SearchedBand> bands;
  for (int recording = 0; recording < run.recordings; ++recording) {
    Draws draws(run.seed_of(recording));
    const HostileBand band(recipe, draws);
    const auto tones = with_drifts ? draw_tones(trial, band, draws) : std::vector<MadeUpTone>();
    std::vector<std::string> contents = band.describe_broadband();
    for (const Interferer& one : band.interferers) contents.push_back(one.describe());
    for (const MadeUpTone& tone : tones) contents.push_back(describe_tone(tone));
    campaign.add(trial.layout.stream, band.record(tones), trial.settings, contents);
    bands.push_back({band, tones, {}});
  }
  const std::vector<ExportedSignals> signals = campaign.search();
  for (size_t i = 0; i < bands.size(); ++i) bands[i].rows = signals[i];
  return bands;
}

// The two nearest, and the strongest of all, whose clicks may reach anywhere.
void print_neighbours(const HostileBand& band,
                      const std::function<double(const Interferer&)>& hz_to) {
  std::vector<Interferer> sorted = band.interferers;
  std::ranges::sort(sorted, {}, hz_to);
  const auto strongest = std::ranges::max_element(
      sorted, {}, [](const Interferer& one) { return one.carrier.cn0_db_hz; });
  for (auto one = sorted.begin(); one != sorted.end(); ++one) {
    if (one - sorted.begin() >= 2 && one != strongest) continue;
    fmt::print("  {:.1f} Hz from {}\n", hz_to(*one), one->describe());
  }
}

void print_heading(size_t recording, const SearchedBand& searched) {
  fmt::print("recording {}: {} interferers, {} rows; {}\n", recording,
             searched.band.interferers.size(), searched.rows.size(),
             fmt::join(searched.band.describe_broadband(), "; "));
}

int print_unflagged(const HostileBand& band, const ExportedSignals& rows) {
  int count = 0;
  for (const ExportedSignal& row : rows) {
    if (!row.flags.empty()) continue;
    ++count;
    fmt::print("unflagged {}\n", row.describe());
    print_neighbours(band, [&](const Interferer& one) { return distance_hz(row, one); });
  }
  return count;
}

bool is_on_carrier(const Trial& trial, const Carrier& carrier, const ExportedSignal& row) {
  return std::abs(row.frequency_hz - carrier.frequency_hz(row.time_s)) <=
             trial.tolerance_hz() + carrier.wander_hz.amplitude &&
         std::abs(row.drift_hz_per_s - carrier.drift_hz_per_s) <=
             trial.tolerance_hz_per_s() + carrier.wander_hz.steepest_slope();
}

// An interferer's rows are those that lie nearer to it than to another, and within the clearance.
ExportedSignals rows_of(const Interferer& interferer, const SearchedBand& searched) {
  ExportedSignals rows = searched.rows;
  std::erase_if(rows, [&](const ExportedSignal& row) {
    const auto hz_to = [&](const Interferer& one) { return distance_hz(row, one); };
    return hz_to(interferer) >= kClearanceHz ||
           &*std::ranges::min_element(searched.band.interferers, {}, hz_to) != &interferer;
  });
  return rows;
}

void count_interferers(const Trial& trial, const SearchedBand& searched,
                       std::map<InterferenceKind, InterfererCounts>& by_kind) {
  for (const Interferer& interferer : searched.band.interferers) {
    const ExportedSignals rows = rows_of(interferer, searched);
    InterfererCounts& counts = by_kind[interferer.kind];
    ++counts.all;
    counts.one_row += rows.size() == 1 ? 1 : 0;
    bool right = rows.size() == 1 && is_on_carrier(trial, interferer.carrier, rows[0]);
    counts.right_track += right ? 1 : 0;
    if (right && rows[0].cn0_db_hz) {
      const double low_db = interferer.carrier.cn0_db_hz - *rows[0].cn0_db_hz;
      right =
          low_db >= -kStrengthToleranceDb && low_db <= interferer.swing_db + kStrengthToleranceDb;
      counts.right_strength.count(right);
    }
    if (right) continue;
    fmt::print("misreported {}: {} rows{}\n", interferer.describe(), rows.size(),
               rows.empty() ? "" : ", first " + rows[0].describe());
  }
}

void print_interferer_counts(const std::map<InterferenceKind, InterfererCounts>& by_kind) {
  for (const auto& [kind, counts] : by_kind) {
    fmt::print(
        "{} as one row {} of {}, on the right track {}, with the right strength {} of {} given\n",
        kInterferenceNames.at(static_cast<size_t>(kind)), counts.one_row, counts.all,
        counts.right_track, counts.right_strength.found, counts.right_strength.all);
  }
}

// A carrier that truly moves is entitled to one unflagged row.
void take_moving_carriers_rows(const Trial& trial, SearchedBand& searched) {
  for (const Interferer& interferer : searched.band.interferers) {
    const Carrier& carrier = interferer.carrier;
    if (carrier.drift_hz_per_s == 0 && carrier.wander_hz.amplitude == 0) continue;
    const auto row = std::ranges::find_if(searched.rows, [&](const ExportedSignal& one) {
      return is_on_carrier(trial, carrier, one);
    });
    if (row != searched.rows.end()) searched.rows.erase(row);
  }
}

}  // namespace

bool measure_hostile_bands(const BenchRun& run, const Trial& trial,
                           const InterferenceChoice& choice) {
  fmt::print("tones of {:.1f} dB-Hz\n", to_db(kPromisedStrength * trial.threshold_cn0_hz()));
  std::vector<SearchedBand> bands = search_bands(run, trial, choice, true);
  Tally tones;
  int unflagged = 0;
  std::map<InterferenceKind, InterfererCounts> by_kind;
  for (size_t recording = 0; recording < bands.size(); ++recording) {
    SearchedBand& searched = bands[recording];
    print_heading(recording, searched);
    for (const MadeUpTone& tone : searched.tones) {
      const bool found = take_unflagged_row(trial, tone, searched.rows);
      tones.count(found);
      if (found) continue;
      fmt::print("missed {}\n", describe_tone(tone));
      print_neighbours(searched.band, [&](const Interferer& one) {
        return closest_hz(tone, one.carrier, trial.duration_s());
      });
      print_rows_near(tone, searched.rows, 5 * trial.tolerance_hz());
    }
    count_interferers(trial, searched, by_kind);
    take_moving_carriers_rows(trial, searched);
    unflagged += print_unflagged(searched.band, searched.rows);
  }
  print_interferer_counts(by_kind);
  fmt::print("other unflagged rows {}\ntones found {} of {}\n", unflagged, tones.found, tones.all);
  return tones.reaches(kPromisedShareAmongInterference);
}

bool measure_steady_bands(const BenchRun& run, const Trial& trial, InterferenceChoice choice) {
  choice.kinds.erase(InterferenceKind::kDrifting);
  const std::vector<SearchedBand> bands = search_bands(run, trial, choice, false);
  int unflagged = 0;
  std::map<InterferenceKind, InterfererCounts> by_kind;
  for (size_t recording = 0; recording < bands.size(); ++recording) {
    print_heading(recording, bands[recording]);
    count_interferers(trial, bands[recording], by_kind);
    unflagged += print_unflagged(bands[recording].band, bands[recording].rows);
  }
  print_interferer_counts(by_kind);
  fmt::print("unflagged rows {} in {} recordings\n", unflagged, run.recordings);
  return unflagged < kMostUnflaggedRowsARecording * run.recordings;
}

}  // namespace chirpgrid
