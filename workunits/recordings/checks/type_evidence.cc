#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <map>
#include <numeric>

#include "workunits/recordings/sample_type.h"

namespace chirpgrid::recordings {
namespace {

using Kind = SampleType::Number;
using Values = std::vector<float>;

SampleType with_number(SampleType type, Kind number, int bits) {
  return {type.is_complex, number, bits, type.big_endian && bits > 8};
}

SampleType with_other_order(SampleType type) {
  type.big_endian = !type.big_endian;
  return type;
}

SampleType with_other_signedness(SampleType type) {
  return with_number(type, type.number == Kind::kSigned ? Kind::kUnsigned : Kind::kSigned,
                     type.bits);
}

// Every `step`th number of the piece, from the `first`.
Values values_in(std::string_view piece, SampleType type, size_t first = 0, size_t step = 1) {
  type.is_complex = false;
  const auto size = static_cast<size_t>(type.size_bytes());
  std::vector<std::complex<float>> samples(piece.size() / size / step);
  convert_samples(type, piece.data() + first * size, static_cast<int64_t>(step * size), samples);
  Values values(samples.size());
  std::ranges::transform(samples, values.begin(), [](auto sample) { return sample.real(); });
  return values;
}

double share_of(const Values& values, auto holds) {
  return static_cast<double>(std::ranges::count_if(values, holds)) /
         static_cast<double>(values.size());
}

float quantile(Values values, double share) {
  const auto at = values.begin() + static_cast<ptrdiff_t>(share * (std::ssize(values) - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

double covariance(const Values& a, const Values& b) {
  const auto count = static_cast<double>(a.size());
  const double mean_a = std::accumulate(a.begin(), a.end(), 0.0) / count;
  const double mean_b = std::accumulate(b.begin(), b.end(), 0.0) / count;
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += (a[i] - mean_a) * (b[i] - mean_b);
  return sum / count;
}

struct Variety {
  int distinct_values = 0;
  double commonest_share = 0;
};

Variety variety_of(Values values) {
  std::ranges::sort(values);
  Variety variety;
  for (auto run = values.begin(); run != values.end(); ++variety.distinct_values) {
    const auto end = std::upper_bound(run, values.end(), *run);
    variety.commonest_share =
        std::max(variety.commonest_share,
                 static_cast<double>(end - run) / static_cast<double>(values.size()));
    run = end;
  }
  return variety;
}

// How far any eighth of the range is from holding an eighth of the values. In 512 uniform values,
// an eighth's share has a deviation of 0.015.
double unevenness(const Values& values) {
  std::array<double, 8> shares{};
  for (const float value : values)
    shares[std::min(static_cast<size_t>((value + 1) * 4), size_t{7})] += 1.0 / std::ssize(values);
  const auto [least, most] = std::ranges::minmax(shares);
  return std::max(most - 0.125, 0.125 - least);
}

// As the low byte of a wider number is. Loud noise comes near, but piles up where it is clipped.
bool is_uniform(const Values& values) {
  return unevenness(values) < 0.05 && variety_of(values).commonest_share < 0.03;
}

bool has_both_signs(const Values& values) {
  const double negative = share_of(values, [](float value) { return value < 0; });
  return negative > 0.1 && negative < 0.9;
}

bool is_far_from_uniform(const Values& values) {
  return unevenness(values) > 0.12 && has_both_signs(values);
}

// Whether `high` holds only the signs of `low`, as the upper half of a small wider number does.
bool extends_sign(const Values& low, const Values& high, int bits) {
  const float minus_one = -std::ldexp(1.0F, 1 - bits);
  double agreeing = 0;
  for (size_t i = 0; i < low.size(); ++i) agreeing += high[i] == (low[i] < 0 ? minus_one : 0);
  return agreeing > 0.75 * static_cast<double>(low.size()) && has_both_signs(high) &&
         variety_of(low).distinct_values > 4 &&
         share_of(low, [&](float value) { return value == 0 || value == minus_one; }) < 0.7;
}

// In floats, sizes of either sign end sharply above their median and trail off below it: for noise,
// 90% lie from 3.4 octaves under to 1.5 over. Integers taken as floats have opposite tails for the
// two signs. Floats that were made from a converter's few codes have no lower tail, but they
// repeat, which four bytes of noisy integers do not.
bool looks_like_floats(std::string_view piece, SampleType type) {
  const Values values = values_in(piece, type);
  if (share_of(values, [](float value) { return !std::isfinite(value); }) > 0.005) return false;
  std::array<Values, 2> octaves;
  for (const float value : values) {
    if (std::isfinite(value) && value != 0)
      octaves[value < 0].push_back(std::log2(std::abs(value)));
  }
  const bool repeats =
      type.bits == 32 && 4 * variety_of(octaves[0]).distinct_values < std::ssize(octaves[0]);
  const auto trails_off = [&](const Values& of_sign) {
    if (of_sign.size() < values.size() / 5) return false;
    const float median = quantile(of_sign, 0.5);
    const float under = median - quantile(of_sign, 0.05);
    const float over = quantile(of_sign, 0.95) - median;
    return std::abs(median) < 60 && over < 4 && under < 8 &&
           (under > over + 0.5 || (repeats && under + over > 1.5));
  };
  return std::ranges::all_of(octaves, trails_off) &&
         std::abs(quantile(octaves[0], 0.5) - quantile(octaves[1], 0.5)) < 1.5;
}

// A weaker test, for choosing among types once the stated one is known to be wrong.
bool could_be_floats(std::string_view piece, SampleType type) {
  const Values values = values_in(piece, type);
  const auto is_usual = [](float value) { return std::abs(std::log2(std::abs(value))) < 30; };
  const double usual = share_of(values, is_usual);
  return usual > 0.3 && usual + share_of(values, [](float value) { return value == 0; }) > 0.99;
}

// Other bytes taken as floats have sizes all over the range, 40% of them beyond any receiver's.
// NaNs and infinities are left aside, since recorders fill gaps with them.
bool cannot_be_floats(std::string_view piece, SampleType type) {
  constexpr float kLeastOctave = -100;
  constexpr float kMostOctave = 50;
  constexpr float kLeastNormalOctave = -126;
  Values octaves;
  for (const float value : values_in(piece, type)) {
    if (std::isfinite(value) && value != 0) octaves.push_back(std::log2(std::abs(value)));
  }
  // Most of such doubles lie beyond the range of a float.
  if (octaves.size() < 32) return type.bits == 64 && is_uniform(values_in(piece, {}, 0, 8));
  const float median = quantile(octaves, 0.5);
  const double absurd =
      share_of(octaves, [](float o) { return o < kLeastOctave || o > kMostOctave; });
  const double alike = share_of(octaves, [&](float o) { return std::abs(o - median) < 12; });
  return absurd > 0.08 && (alike < 0.8 || median < kLeastNormalOctave);
}

// Two narrow numbers taken as one: its halves are alike in spread, unrelated, and not uniform.
bool holds_two_numbers(std::string_view piece, SampleType type, SampleType half) {
  constexpr double kUniformVariance = 1.0 / 3;
  const Values low = values_in(piece, half, 0, 2);
  const Values high = values_in(piece, half, 1, 2);
  const auto [less, more] = std::minmax({covariance(low, low), covariance(high, high)});
  if (more > 0.5 * kUniformVariance || more > 1.5 * less ||
      std::abs(covariance(low, high)) >= 0.3 * less) {
    return false;
  }
  const Variety variety = variety_of(values_in(piece, type));
  return variety.distinct_values >= 16 && variety.commonest_share < 0.2;
}

// One wide number taken as two.
bool holds_halves(std::string_view piece, SampleType type) {
  const SampleType half{false, Kind::kSigned, type.bits};
  const Values low = values_in(piece, half, 0, 2);
  const Values high = values_in(piece, half, 1, 2);
  return (is_uniform(low) && is_far_from_uniform(high)) || extends_sign(low, high, type.bits);
}

bool has_other_order(std::string_view piece, SampleType type) {
  const auto size = static_cast<size_t>(type.bits / 8);
  const Values top = values_in(piece, {}, type.big_endian ? 0 : size - 1, size);
  const Values bottom = values_in(piece, {}, type.big_endian ? size - 1 : 0, size);
  const Values other = values_in(piece, with_other_order(type));
  return (is_uniform(top) && is_far_from_uniform(other)) || extends_sign(top, bottom, 8);
}

// With the wrong signedness, zero falls on the ends of the range. The values then run smoothly up
// to one end and on from the other, and leave the middle empty.
bool wraps_round(std::string_view piece, SampleType type) {
  const auto visits_both_ends = [&](size_t part) {
    const Values values = values_in(piece, type, part, 2);
    return share_of(values, [](float value) { return value > 0.875; }) > 0.02 &&
           share_of(values, [](float value) { return value < -0.875; }) > 0.02;
  };
  if (!visits_both_ends(0) && !visits_both_ends(1)) return false;
  const Values values = values_in(piece, type);
  const float half_code = std::ldexp(1.0F, -type.bits);
  // Depths are from the nearer end, in 256ths of the range.
  const auto at_depth = [&](double least, double most) {
    return share_of(values, [&](float value) {
      const float depth = (1 - std::abs(value + half_code)) * 128;
      return depth >= least && depth < most;
    });
  };

  // Values that gather short of the ends are a strong signal's, such as the four of QPSK.
  for (int depth = 4; depth < 32; depth += 4) {
    if (at_depth(0, 4) <= 0.65 * at_depth(depth, depth + 4)) return false;
  }
  // Weak noise looks like clipping, except that clipping gives two values alone.
  if (at_depth(16, 129) == 0) return variety_of(values).distinct_values > 2;
  // A signal of any envelope whose phase turns has at least 0.35 as much in the middle as outside.
  return at_depth(96, 129) < 0.1 * at_depth(2, 32) && at_depth(0, 2) < 1.6 * at_depth(2, 4);
}

struct Prediction {
  double power = 0;
  double error = 0;  // What remains once each sample is foretold from the last.
};

Prediction predict(std::string_view piece, SampleType type) {
  type.is_complex = true;
  std::vector<std::complex<float>> samples(piece.size() / static_cast<size_t>(type.size_bytes()));
  convert_samples(type, piece.data(), type.size_bytes(), samples);
  const std::complex<double> mean =
      std::accumulate(samples.begin(), samples.end(), std::complex<double>(),
                      [](auto sum, auto sample) { return sum + std::complex<double>(sample); }) /
      static_cast<double>(samples.size());
  Prediction prediction;
  double earlier_power = 0;
  std::complex<double> product;
  for (size_t i = 1; i < samples.size(); ++i) {
    const std::complex<double> now = std::complex<double>(samples[i]) - mean;
    const std::complex<double> before = std::complex<double>(samples[i - 1]) - mean;
    prediction.power += std::norm(now);
    earlier_power += std::norm(before);
    product += now * std::conj(before);
  }
  prediction.error = prediction.power - std::norm(product) / std::max(earlier_power, 1e-30);
  return prediction;
}

// A strong carrier fills the range either way, but only the right reading is smooth.
bool is_smoother_as(std::string_view piece, SampleType type, SampleType other_type) {
  const Prediction own = predict(piece, type);
  const Prediction other = predict(piece, other_type);
  return own.error > 0.01 * own.power && other.error < own.error / 4 &&
         other.error * own.power < own.error * other.power / 4;
}

std::optional<TypeDoubt> doubt_floats(std::string_view piece, SampleType type) {
  const SampleType other_width = with_number(type, Kind::kFloat, type.bits == 32 ? 64 : 32);
  if (type.bits == 64 && looks_like_floats(piece, other_width)) return TypeDoubt{other_width};
  if (!cannot_be_floats(piece, type)) return std::nullopt;
  for (const SampleType other : {with_other_order(type), other_width}) {
    if (could_be_floats(piece, other)) return TypeDoubt{other};
  }
  const SampleType integers{type.is_complex, Kind::kSigned, 16};
  return is_uniform(values_in(piece, integers)) ? TypeDoubt{} : TypeDoubt{integers};
}

std::optional<TypeDoubt> doubt_integers(std::string_view piece, SampleType type) {
  for (const int bits : {32, 64, 16}) {
    const SampleType floats = with_number(type, Kind::kFloat, bits);
    if (looks_like_floats(piece, floats)) return TypeDoubt{floats};
  }
  if (type.bits > 8) {
    for (const Kind number : {Kind::kSigned, Kind::kUnsigned}) {
      const SampleType half = with_number(type, number, type.bits / 2);
      if (holds_two_numbers(piece, type, half)) return TypeDoubt{half};
    }
    if (has_other_order(piece, type)) return TypeDoubt{with_other_order(type)};
  }
  if (type.bits < 32 && !type.big_endian && holds_halves(piece, type))
    return TypeDoubt{with_number(type, Kind::kSigned, 2 * type.bits)};
  const SampleType other = with_other_signedness(type);
  if (wraps_round(piece, type) || is_smoother_as(piece, type, other)) return TypeDoubt{other};
  return std::nullopt;
}

struct Tally {
  double share = 0;  // Of the pieces.
  TypeDoubt doubt;
};

Tally commonest_doubt(const std::vector<std::string>& pieces, SampleType type) {
  const bool is_float = type.number == Kind::kFloat;
  if (type.bits == 4 || type.bits == 24 || (is_float && type.bits == 16)) return {};
  std::map<std::string, int> votes;
  Tally leader;
  for (const std::string& piece : pieces) {
    const auto doubt = is_float ? doubt_floats(piece, type) : doubt_integers(piece, type);
    if (!doubt) continue;
    const int count = ++votes[doubt->likely_type ? doubt->likely_type->name() : ""];
    const double share = count / static_cast<double>(pieces.size());
    if (count > 1 && share > leader.share) leader = {share, *doubt};
  }
  return leader;
}

// A wrong type shows in nearly every piece, except within strong bursts, and a right one is doubted
// in a few by chance. A slow carrier shows its signedness only where it crosses zero, so there a
// few pieces will do if none speaks against them.
std::optional<TypeDoubt> clear_doubt(const std::vector<std::string>& pieces, SampleType type) {
  const auto [share, doubt] = commonest_doubt(pieces, type);
  if (share > 1.0 / 3) return doubt;
  const SampleType other = with_other_signedness(type);
  if (share > 0.1 && doubt.likely_type == other && commonest_doubt(pieces, other).share == 0)
    return doubt;
  return std::nullopt;
}

}  // namespace

std::optional<TypeDoubt> doubt_sample_type(const std::vector<std::string>& pieces,
                                           SampleType type) {
  std::optional<TypeDoubt> doubt = clear_doubt(pieces, type);
  // Width, order and signedness may all be wrong, and show one at a time.
  for (int step = 0; step < 3 && doubt && doubt->likely_type; ++step) {
    const std::optional<TypeDoubt> further = clear_doubt(pieces, *doubt->likely_type);
    if (!further) break;
    doubt = further;
  }
  if (!doubt || !doubt->likely_type) return doubt;
  if (doubt->likely_type == type) return std::nullopt;
  const SampleType floats = with_number(*doubt->likely_type, Kind::kFloat, 32);
  const auto fits = [&](const std::string& piece) { return could_be_floats(piece, floats); };
  const bool is_floats =
      doubt->likely_type->bits == 32 && floats != type && std::ranges::all_of(pieces, fits);
  return is_floats ? TypeDoubt{floats} : doubt;
}

}  // namespace chirpgrid::recordings
