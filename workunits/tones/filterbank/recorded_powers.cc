#include "workunits/tones/filterbank/recorded_powers.h"

#include <algorithm>
#include <cmath>

#include "workunits/input_error.h"
#include "workunits/tones/plan/paths.h"

namespace chirpgrid::tones {
namespace {

constexpr float kKneeSigmas = 8;
constexpr float kKneeCode = kPowerMean + kPowerSteps * kKneeSigmas;
constexpr float kCodesAnOctave = 6;

char code_of(float sigmas) {
  if (std::isnan(sigmas)) return kPowerMean;
  const float code = sigmas <= kKneeSigmas
                         ? kPowerMean + kPowerSteps * sigmas
                         : kKneeCode + kCodesAnOctave * std::log2(sigmas / kKneeSigmas);
  return static_cast<char>(std::lrint(std::clamp(code, 0.0F, 255.0F)));
}

float plain_sigmas(char byte) {
  return static_cast<float>(static_cast<uint8_t>(byte) - kPowerMean) / kPowerSteps;
}

float sigmas_of_code(char byte) {
  const float code = static_cast<uint8_t>(byte);
  return code <= kKneeCode ? plain_sigmas(byte)
                           : kKneeSigmas * std::exp2((code - kKneeCode) / kCodesAnOctave);
}

}  // namespace

void add_recorded_powers(uint32_t first_place, std::span<const float> sigmas,
                         v1::RecordedPowers& recorded) {
  const int last = recorded.starts_size() - 1;
  const auto count = static_cast<uint32_t>(sigmas.size());
  if (last >= 0 && recorded.starts(last) + recorded.lengths(last) == first_place) {
    recorded.set_lengths(last, recorded.lengths(last) + count);
  } else {
    recorded.add_starts(first_place);
    recorded.add_lengths(count);
  }
  std::ranges::transform(sigmas, std::back_inserter(*recorded.mutable_codes()), code_of);
}

std::vector<float> decode_recorded_powers(const std::string& samples, const std::string& recorded) {
  std::vector<float> sigmas(samples.size());
  std::ranges::transform(samples, sigmas.begin(), plain_sigmas);
  v1::RecordedPowers runs;
  bool is_sound = runs.ParseFromString(recorded) && runs.starts_size() == runs.lengths_size();
  std::string_view codes = runs.codes();
  for (int i = 0; is_sound && i < runs.starts_size(); ++i) {
    const size_t length = runs.lengths(i);
    is_sound = length <= codes.size() && runs.starts(i) + length <= sigmas.size();
    if (!is_sound) break;
    std::ranges::transform(codes.substr(0, length), sigmas.begin() + runs.starts(i),
                           sigmas_of_code);
    codes.remove_prefix(length);
  }
  if (!is_sound) throw InputError("the unit's recorded powers are damaged");
  return sigmas;
}

}  // namespace chirpgrid::tones
