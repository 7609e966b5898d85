// No header says what a filterbank's IFs are. Writers put the powers first:
//
//   AA BB            AA BB Re(AB*) Im(AB*)            I Q U V
//
// A cross term, and Q, U or V, is as noisy as a power but lies nearer to zero, mostly on both
// sides.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "workunits/recordings/filterbank/filterbank.h"

namespace chirpgrid::recordings {
namespace {

struct IfEvidence {
  bool goes_negative = false;
  double noise_over_level = 0;  // 0 if it cannot be told.
};

double middle_value(std::vector<float>& values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

IfEvidence evidence_of(const Filterbank& file, int64_t if_index) {
  constexpr int64_t kPlaces = 4;
  constexpr int64_t kPlaceValues = 2048;
  const int64_t width = std::min(file.channels, kPlaceValues);
  const int64_t height = std::min(file.spectra, kPlaceValues / width);
  std::vector<float> values(static_cast<size_t>(kPlaces * width * height));
  for (int64_t place = 0; place < kPlaces; ++place) {
    const auto first = [&](int64_t room) { return room * (2 * place + 1) / (2 * kPlaces); };
    file.powers->sum_ifs({{first(file.spectra - height), height},
                          {if_index, 1},
                          {first(file.channels - width), width}},
                         {values.data() + place * width * height, width});
  }
  std::erase_if(values, [](float value) { return !std::isfinite(value) || value == 0; });
  std::vector<float> steps;
  for (size_t i = 1; i < values.size(); ++i) steps.push_back(std::abs(values[i] - values[i - 1]));
  const int64_t negatives = std::ranges::count_if(values, [](float value) { return value < 0; });
  const double level = middle_value(values);
  return {negatives * 100 > std::ssize(values), level > 0 ? middle_value(steps) / level : 0};
}

// Nothing where the values cannot tell: unsigned ones may have an offset, and a first IF that goes
// negative has lost its level.
std::optional<int64_t> count_power_ifs(const Filterbank& file) {
  if (file.type.number == SampleType::Number::kUnsigned) return std::nullopt;
  const IfEvidence first = evidence_of(file, 0);
  if (first.goes_negative) return std::nullopt;
  int64_t count = 1;
  for (; count < file.ifs; ++count) {
    const IfEvidence next = evidence_of(file, count);
    // Q stays above zero if one polarisation has far more gain.
    const bool is_too_noisy = file.ifs == 4 && first.noise_over_level > 0 &&
                              next.noise_over_level > 1.3 * first.noise_over_level;
    if (next.goes_negative || is_too_noisy) break;
  }
  return file.ifs == 4 && count == 3 ? 2 : count;
}

}  // namespace

int64_t choose_power_ifs(Filterbank& file, const RecordingOptions& options) {
  if (file.ifs == 1) return 1;
  if (options.polarisations) return *options.polarisations;
  const std::optional<int64_t> evident = count_power_ifs(file);
  const int64_t count = evident.value_or(file.ifs == 4 ? 2 : file.ifs);
  std::string choice = fmt::format("its {} IFs are taken as powers, and added", count);
  if (count == 1) {
    choice = fmt::format(
        "of its {} IFs only the first is read, as Stokes I, since the second is no power",
        file.ifs);
  } else if (count < file.ifs) {
    choice = fmt::format("of its {} IFs the first {} are added as powers, and the rest {}",
                         file.ifs, count, evident ? "are no powers" : "taken as cross terms");
  }
  file.description.inferred.push_back(choice + "; --polarisations says how many to add");
  return count;
}

}  // namespace chirpgrid::recordings
