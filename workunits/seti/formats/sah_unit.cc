#include <fmt/core.h>

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "chirpgrid/v1/unit.pb.h"
#include "common/text.h"
#include "workunits/input_error.h"
#include "workunits/seti/formats/files.h"
#include "workunits/seti/formats/sah_element.h"
#include "workunits/seti/plan/limits.h"

namespace chirpgrid {
namespace {

// Most real units lack their last byte or two. SETI@home read on into the closing tag, and decoded
// these bytes from it.
constexpr std::string_view kBytesFromClosingTag = "\xDC\x43";

// Turns each CR LF into LF.
std::string without_crlf(std::string_view text) {
  std::string changed;
  for (size_t i = 0; i < text.size(); ++i) {
    if (!text.substr(i).starts_with("\r\n")) changed += text[i];
  }
  return changed;
}

v1::Samples::Encoding encoding_with(uint32_t bits_per_sample) {
  switch (bits_per_sample) {
    case 2:
      return v1::Samples::SAH_2_BIT;
    case 4:
      return v1::Samples::SAH_4_BIT;
    case 8:
      return v1::Samples::SAH_8_BIT;
    case 16:
      return v1::Samples::COMPLEX_INT8;
    default:
      throw InputError(
          fmt::format("<wu_bits_per_sample> is {}, and must be 2, 4, 8 or 16", bits_per_sample));
  }
}

// Four characters of six bits give three bytes, the least significant first in both.
std::string bytes_from_text(std::string_view text) {
  std::string bytes;
  uint32_t group = 0;
  int characters = 0;
  for (const char character : text) {
    if (character == '\n' || character == '\r') continue;
    const uint32_t value = static_cast<unsigned char>(character) - uint32_t{' '};
    if (value > 63) {
      throw InputError(fmt::format("damaged: <data> holds the byte 0x{:02x}, which encodes nothing",
                                   static_cast<unsigned char>(character)));
    }
    group |= value << (6 * characters);
    if (++characters < 4) continue;
    for (int byte = 0; byte < 3; ++byte) bytes += static_cast<char>(group >> (8 * byte));
    group = 0;
    characters = 0;
  }
  if (characters != 0) {
    throw InputError("damaged: <data> has lost or gained characters (its spaces are data too)");
  }
  return bytes;
}

size_t stated_length(const SahElement& data, size_t if_absent) {
  const std::string_view written = data.attribute("length");
  std::from_chars(written.begin(), written.end(), if_absent);
  return if_absent;
}

// Lost or repeated lines would shift all later samples. However a line ends, that counts as one
// character, and the two ends of the text are given the benefit of the doubt.
void check_text_length(const SahElement& data) {
  size_t characters = 0;
  bool in_line_end = false;
  for (const char character : data.content()) {
    const bool line_end = character == '\n' || character == '\r';
    if (!line_end || !in_line_end) ++characters;
    in_line_end = line_end;
  }
  const size_t stated = stated_length(data, characters);
  if (characters > stated + 2 || stated > characters + 2) {
    throw InputError(fmt::format("damaged: <data> holds {} characters, and says that it holds {}",
                                 characters, stated));
  }
}

// A change of the file's line ends to CR LF reaches into binary data too. The length shows whether
// that has happened, and whether it can be undone.
std::string bytes_from_binary(const SahElement& data) {
  const size_t length = stated_length(data, data.content().size());
  for (const std::string& bytes : {std::string(data.content()), without_crlf(data.content())}) {
    if (bytes.size() >= length && bytes.find_first_not_of("\r\n", length) == std::string::npos) {
      return bytes.substr(0, length);
    }
  }
  throw InputError(fmt::format("damaged: <data> holds {} bytes, and says that it holds {}",
                               data.content().size(), length));
}

std::string data_bytes(const SahElement& data) {
  const std::string_view encoding = data.attribute("encoding");
  if (encoding == "x-setiathome") {
    std::string bytes = bytes_from_text(data.content());
    check_text_length(data);
    return bytes;
  }
  if (encoding == "binary") return bytes_from_binary(data);
  throw InputError(fmt::format(R"(<data> has the encoding "{}", not "x-setiathome" or "binary")",
                               encoding.substr(0, 40)));
}

// The samples in a unit's <data> element. Throws InputError.
v1::Samples read_sah_samples(const SahElement& data, uint32_t count, uint32_t bits_per_sample) {
  if (count > kMaxSamples) {
    throw InputError(fmt::format("<nsamples> is {}, over the limit of {}", count, kMaxSamples));
  }
  if (bits_per_sample == 0) bits_per_sample = 2;
  v1::Samples samples;
  samples.set_encoding(encoding_with(bits_per_sample));
  samples.set_count(count);

  std::string bytes = data_bytes(data);
  const size_t needed = size_t{count} * bits_per_sample / 8;
  if (bytes.size() + kBytesFromClosingTag.size() < needed) {
    throw InputError(fmt::format("cut short: <data> holds {} bytes, and {} samples need {}",
                                 bytes.size(), count, needed));
  }
  bytes.append(kBytesFromClosingTag).resize(needed);
  if (samples.encoding() == v1::Samples::COMPLEX_INT8) {
    // SETI@home has the imaginary part first.
    for (size_t i = 0; i < needed; i += 2) std::swap(bytes[i], bytes[i + 1]);
  }
  samples.set_data(std::move(bytes));
  return samples;
}

constexpr size_t kMaxSahHeaderBytes = 1 << 20;
constexpr double kDefaultNullChiSquareThreshold = 1.89;

// Other elements have a <name> too.
std::string unit_name(const SahElement& header, const SahElement& group) {
  auto name = SahElement({header.content().begin(), group.whole().begin()}).find("name");
  if (!name) name = SahElement({group.whole().end(), header.content().end()}).find("name");
  return name ? printable(name->text()) : "";
}

v1::Band read_band(const SahElement& subband, const SahElement& splitter) {
  v1::Band band;
  band.set_sample_rate_hz(subband.number("sample_rate"));
  band.set_base_frequency_hz(subband.number("base"));
  band.set_center_frequency_hz(subband.number("center"));
  band.set_edge_divisor(splitter.whole_number("ifft_len"));
  if (band.center_frequency_hz() <= 0) {
    throw InputError("<center> in <subband_desc> must be a frequency above 0");
  }
  return band;
}

void read_pointings(const SahElement& description, v1::Unit& unit) {
  for (const SahElement& item : description.find_all("coordinate_t")) {
    v1::Pointing& pointing = *unit.add_pointings();
    pointing.set_julian_date(item.number("time"));
    pointing.set_right_ascension_hours(item.number("ra"));
    pointing.set_declination_degrees(item.number("dec"));
  }
}

v1::GaussianSettings read_gaussian_settings(const SahElement& analysis) {
  v1::GaussianSettings settings;
  settings.set_series_length(analysis.whole_number("gauss_pot_length"));
  settings.set_edge_sigmas(analysis.number("pot_t_offset"));
  settings.set_power_threshold(analysis.number("gauss_power_thresh"));
  settings.set_peak_power_threshold(analysis.number("gauss_peak_power_thresh"));
  settings.set_chi_square_threshold(analysis.number("gauss_chi_sq_thresh"));
  const double null_threshold = analysis.number("gauss_null_chi_sq_thresh");
  settings.set_null_chi_square_threshold(null_threshold != 0 ? null_threshold
                                                             : kDefaultNullChiSquareThreshold);
  return settings;
}

v1::PulseSettings read_pulse_settings(const SahElement& analysis) {
  v1::PulseSettings settings;
  settings.set_threshold(analysis.number("pulse_thresh"));
  settings.set_best_score_threshold(analysis.number("pulse_display_thresh"));
  settings.set_min_chunk_length(analysis.whole_number("pulse_min"));
  settings.set_max_chunk_length(analysis.whole_number("pulse_max"));
  settings.set_max_fft_length(analysis.whole_number("pulse_fft_max"));
  settings.set_max_profile_length(analysis.whole_number("pulse_pot_length"));
  return settings;
}

v1::NarrowbandSearch read_search(const SahElement& analysis) {
  v1::NarrowbandSearch search;
  search.set_version(kNarrowbandSearchVersion);
  search.set_min_slew_degrees_per_s(analysis.number("pot_min_slew"));
  search.set_max_slew_degrees_per_s(analysis.number("pot_max_slew"));
  search.set_smoothing_block_length(analysis.whole_number("bsmooth_chunk_size"));
  search.set_smoothing_window_length(analysis.whole_number("bsmooth_boxcar_length"));
  search.set_fft_lengths(analysis.whole_number("analysis_fft_lengths"));
  for (const SahElement& item : analysis.find_all("chirp_parameter_t")) {
    v1::ChirpRange& range = *search.add_chirp_ranges();
    range.set_limit_hz_per_s(item.number("chirp_limit"));
    range.set_fft_lengths(item.whole_number("fft_len_flags"));
  }
  search.set_chirp_resolution_bins(analysis.number("chirp_resolution"));
  search.set_chunk_beams(analysis.number("pulse_beams"));
  search.set_chunk_overlap_beams(analysis.number("pot_overlap_factor"));
  search.set_max_signals(analysis.whole_number("max_signals"));

  search.mutable_spikes()->set_threshold(analysis.number("spike_thresh"));
  search.mutable_spikes()->set_per_spectrum(analysis.whole_number("spikes_per_spectrum"));
  v1::PeakSettings& autocorrelations = *search.mutable_autocorrelations();
  autocorrelations.set_threshold(analysis.number("autocorr_thresh"));
  autocorrelations.set_per_spectrum(analysis.whole_number("autocorr_per_spectrum"));
  search.set_autocorrelation_fft_length(analysis.whole_number("autocorr_fftlen"));
  *search.mutable_gaussians() = read_gaussian_settings(analysis);
  search.mutable_triplets()->set_threshold(analysis.number("triplet_thresh"));
  search.mutable_triplets()->set_min_chunk_length(analysis.whole_number("triplet_min"));
  search.mutable_triplets()->set_max_chunk_length(analysis.whole_number("triplet_max"));
  *search.mutable_pulses() = read_pulse_settings(analysis);
  return search;
}

SahElement find_header(std::string_view content) {
  if (content.substr(0, kMaxSahHeaderBytes).find("<workunit") == std::string_view::npos) {
    throw InputError("not a work unit: it has no <workunit_header>, and is not a Chirpgrid unit");
  }
  const SahElement header = SahElement(content).require("workunit_header");
  if (header.whole().size() > kMaxSahHeaderBytes) {
    throw InputError(fmt::format("its header is over the limit of {} bytes", kMaxSahHeaderBytes));
  }
  const std::string_view before(content.begin(), header.whole().begin());
  if (before.find("<result>") != std::string_view::npos) {
    throw InputError("not a work unit: it is the result of one");
  }
  return header;
}

}  // namespace

v1::Unit parse_sah_unit(std::string_view content) {
  const SahElement header = find_header(content);
  const SahElement group = header.require("group_info");
  const SahElement description = group.require("data_desc");
  const SahElement receiver = group.require("receiver_cfg");
  const SahElement splitter = group.require("splitter_cfg");

  v1::Unit unit;
  unit.set_format_version(kUnitFormatVersion);
  unit.set_name(unit_name(header, group));
  unit.set_imported_header(without_crlf(header.whole()));
  unit.set_start_julian_date(description.number("time_recorded_jd"));
  read_pointings(description, unit);
  *unit.mutable_band() = read_band(header.require("subband_desc"), splitter);

  v1::NarrowbandSearch& search = *unit.mutable_narrowband();
  search = read_search(group.require("analysis_cfg"));
  search.set_angle_range_degrees(description.number("true_angle_range"));
  search.set_beam_width_degrees(
      receiver.number("beam_width") *
      (receiver.number("center_freq") * 1e6 / unit.band().center_frequency_hz()));

  const SahElement data = SahElement({header.whole().end(), content.end()}).require("data");
  *unit.mutable_samples() = read_sah_samples(data, description.whole_number("nsamples"),
                                             splitter.whole_number("wu_bits_per_sample"));
  return unit;
}

}  // namespace chirpgrid
