#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "workunits/input_error.h"
#include "workunits/recordings/formats.h"
#include "workunits/recordings/layout.h"
#include "workunits/recordings/sample_type.h"

namespace chirpgrid::recordings {
namespace {

constexpr int64_t kProbePieces = 64;
constexpr int64_t kPieceNumbers = 1024;

// A gap that a recorder has filled with one value says nothing of the type.
bool is_mostly_filling(std::string_view piece, SampleType type) {
  const auto size = static_cast<size_t>(type.size_bytes());
  size_t changes = 0;
  for (size_t at = size; at < piece.size(); at += size)
    changes += piece.substr(at, size) == piece.substr(at - size, size) ? 0 : 1;
  return changes * size * 10 <= piece.size();
}

// Reads only forwards, which a compressed archive needs.
std::vector<std::string> probe_pieces(const Layout& layout) {
  const int64_t stride = layout.stride_bytes;
  const int64_t size_bytes = kPieceNumbers * std::max(layout.type.bits / 8, 1);
  int64_t total = 0;
  for (const Segment& segment : layout.segments) {
    for (const Extent& extent : segment.extents) total += extent.samples;
  }
  const int64_t spacing = std::max(total / kProbePieces, (size_bytes + stride - 1) / stride);
  std::vector<std::string> pieces;
  int64_t next = 0;  // The next piece's place in the extent at hand.
  for (const Segment& segment : layout.segments) {
    for (const Extent& extent : segment.extents) {
      for (; next < extent.samples; next += spacing) {
        const int64_t available = std::min((extent.samples - next) * stride, size_bytes);
        if (extent.source == nullptr || available < size_bytes / 2) continue;
        std::string piece = extent.source->read_up_to(extent.offset + next * stride, available);
        if (!is_mostly_filling(piece, layout.type)) pieces.push_back(std::move(piece));
      }
      next -= extent.samples;
    }
  }
  return pieces;
}

// Where a header counts samples, as SigMF's captures do, another width would belie it.
bool can_change_type(const Layout& layout, SampleType type) {
  return type.bits == layout.type.bits ||
         (!is_from_observatory(layout.description.format) && layout.segments.size() == 1 &&
          layout.segments.front().extents.size() == 1);
}

void change_type(Layout& layout, SampleType type) {
  const SampleType stated = layout.type;
  if (type == stated) return;
  if (!can_change_type(layout, type)) {
    throw InputError(
        fmt::format("--format cannot change the width of its {} samples: correct its header",
                    format_name(stated)));
  }
  layout.description.inferred.push_back(fmt::format(
      "sample type: --format {} replaces the file's {}", format_name(type), format_name(stated)));
  layout.type = type;
  layout.stride_bytes = layout.stride_bytes * type.bits / stated.bits;
  if (type.bits == stated.bits) return;
  Extent& extent = layout.segments.front().extents.front();
  extent.samples = extent.samples * stated.bits / type.bits;
  extent.channel_stride_bytes = type.size_bytes();
}

std::string in_words(SampleType type) {
  using enum SampleType::Number;
  const char* order = type.big_endian ? "big-endian " : "";
  if (type.number == kFloat) return fmt::format("{}{}-bit floats", order, type.bits);
  const char* signedness = type.number == kSigned ? "signed" : "unsigned";
  return type.bits == 8 ? fmt::format("{} bytes", signedness)
                        : fmt::format("{}{} {}-bit integers", order, signedness, type.bits);
}

[[noreturn]] void refuse_type(const Layout& layout, const TypeDoubt& doubt) {
  std::string advice = "give the true type with --format";
  if (const std::optional<SampleType>& likely = doubt.likely_type) {
    advice =
        fmt::format("they look like {}, so {}", in_words(*likely),
                    can_change_type(layout, *likely) ? "give --format " + format_name(*likely)
                                                     : "correct its header to " + likely->name());
  }
  throw InputError(fmt::format("its samples cannot be {}: {}. If you are sure, give --trust-format",
                               in_words(layout.type), advice));
}

struct PairMoments {
  double i_variance = 0;
  double q_variance = 0;
  double covariance = 0;
};

PairMoments moments_of(const std::vector<std::string>& pieces, SampleType type) {
  double count = 0;
  std::complex<double> sum;
  PairMoments sums;
  for (const std::string& piece : pieces) {
    std::vector<std::complex<float>> samples(piece.size() / static_cast<size_t>(type.size_bytes()));
    convert_samples(type, piece.data(), type.size_bytes(), samples);
    std::erase_if(samples, [](auto sample) { return !std::isfinite(std::norm(sample)); });
    double power = 0;
    for (const std::complex<double> sample : samples) power += std::norm(sample);
    if (power == 0) continue;
    // Each piece of floats counts alike, or one wild value would outweigh all the noise.
    const double weight = type.number == SampleType::Number::kFloat ? 1 / power : 1;
    for (const std::complex<double> sample : samples) {
      count += weight;
      sum += weight * sample;
      sums.i_variance += weight * sample.real() * sample.real();
      sums.q_variance += weight * sample.imag() * sample.imag();
      sums.covariance += weight * sample.real() * sample.imag();
    }
  }
  if (count == 0) return {};
  const std::complex<double> mean = sum / count;
  return {sums.i_variance / count - mean.real() * mean.real(),
          sums.q_variance / count - mean.imag() * mean.imag(),
          sums.covariance / count - mean.real() * mean.imag()};
}

// Audio saved in stereo has one signal in both channels, or in one of them. Taken as I and Q, each
// of its tones would have a mirror image. A receiver's I and Q have noise of their own, whereas
// these differ by no more than rounding and dither.
void read_one_signal_as_real(Layout& layout, const std::vector<std::string>& pieces) {
  const PairMoments moments = moments_of(pieces, layout.type);
  const bool is_in_q = moments.q_variance > 2 * moments.i_variance;
  const double main = is_in_q ? moments.q_variance : moments.i_variance;
  if (!(main > 0)) return;
  const double gain = moments.covariance / main;
  const double rest = (is_in_q ? moments.i_variance : moments.q_variance) - gain * gain * main;
  const double code = std::ldexp(1.0, 1 - layout.type.bits);
  const double rounding =
      layout.type.number == SampleType::Number::kFloat
          ? 1e-12 * main
          : std::min(code * code * (layout.type.bits == 8 ? 0.6 : 2), main / 100);
  // Only a sound card's wiring turns a channel over.
  if (rest > rounding || (gain < -0.5 && layout.description.format != "wav")) return;

  layout.type.is_complex = false;
  for (Segment& segment : layout.segments) {
    for (Extent& extent : segment.extents) extent.offset += is_in_q ? layout.type.size_bytes() : 0;
  }
  layout.description.inferred.push_back(
      fmt::format("{}, so it holds real-valued audio and not I and Q",
                  std::abs(gain) < 0.01 ? "one of its two channels is silent"
                                        : "its two channels hold the same signal"));
}

}  // namespace

void check_samples(Layout& layout, const RecordingOptions& options) {
  if (layout.decoder) return note_unused_format(layout.description, options);
  std::optional<SampleType> asked = headerless_sample_type(absl::AsciiStrToLower(options.format));
  if (asked) asked->is_complex = layout.type.is_complex;
  if (options.trust_format) {
    if (asked) change_type(layout, *asked);
    return;
  }
  std::vector<std::string> pieces = probe_pieces(layout);
  if (const std::optional<TypeDoubt> doubt = doubt_sample_type(pieces, layout.type)) {
    // One --format serves a whole folder, so it replaces only a header that the samples belie.
    if (!asked || *asked == layout.type || !can_change_type(layout, *asked) ||
        doubt_sample_type(pieces, *asked)) {
      refuse_type(layout, *doubt);
    }
    change_type(layout, *asked);
    pieces = probe_pieces(layout);
  } else {
    note_unused_format(layout.description, options);
  }
  if (layout.type.is_complex && !is_from_observatory(layout.description.format) &&
      pieces.size() >= 2)
    read_one_signal_as_real(layout, pieces);
}

}  // namespace chirpgrid::recordings
