// SIGPROC's filterbank files: HEADER_START, keys that each have a value, HEADER_END, and then the
// spectra. A string is a 32-bit length and that many bytes.

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <set>

#include "common/text.h"
#include "workunits/input_error.h"
#include "workunits/recordings/filterbank/filterbank.h"
#include "workunits/recordings/formats.h"
#include "workunits/recordings/observatories.h"

namespace chirpgrid::recordings {
namespace {

class SigprocHeader {
 public:
  explicit SigprocHeader(Bytes& bytes) : bytes_(bytes) {
    if (!starts_like_sigproc(bytes.read_up_to(0, 16)))
      throw InputError("it does not start with HEADER_START, as a SIGPROC filterbank does");
    for (std::string key; (key = take_string()) != "HEADER_END";) take_value(key);
  }

  [[nodiscard]] int64_t size_bytes() const { return place_; }
  [[nodiscard]] const std::string& source_name() const { return source_name_; }
  [[nodiscard]] const std::vector<double>& listed_channels_mhz() const { return channels_mhz_; }

  [[nodiscard]] std::optional<double> number(const std::string& key) const {
    const auto found = numbers_.find(key);
    return found == numbers_.end() ? std::nullopt : std::optional(found->second);
  }

  // Required, unless it has a usual value.
  [[nodiscard]] int64_t count(const std::string& key, int64_t most, int64_t usual = 0) const {
    if (!number(key) && usual == 0) throw InputError("its header has no " + key);
    const int64_t value = number(key) ? std::llround(*number(key)) : usual;
    if (value < 1 || value > most)
      throw InputError(fmt::format("its header's {} is {}, not from 1 to {}", key, value, most));
    return value;
  }

 private:
  static constexpr int64_t kMaxStringBytes = 4096;
  static constexpr int64_t kMaxHeaderBytes = 1 << 25;  // A list of a million channels fits.

  std::string_view take(int64_t size_bytes) {
    if (place_ + size_bytes > std::ssize(start_)) {
      if (place_ > kMaxHeaderBytes) throw InputError("its header has no HEADER_END");
      start_ = bytes_.read_up_to(0, 2 * (place_ + kMaxStringBytes));
      if (place_ + size_bytes > std::ssize(start_))
        throw InputError("it is cut short within its header");
    }
    place_ += size_bytes;
    return {start_.data() + place_ - size_bytes, static_cast<size_t>(size_bytes)};
  }

  template <class T>
  T take_number() {
    return field_at<T>(take(sizeof(T)), 0);
  }

  std::string take_string() {
    const auto length = take_number<int32_t>();
    if (length < 0 || length > kMaxStringBytes)
      throw InputError(fmt::format("its header is damaged at byte {}", place_ - 4));
    return std::string(take(length));
  }

  void take_value(const std::string& key) {
    static const std::set<std::string> integers{
        "telescope_id", "machine_id", "data_type",   "nchans",        "nbits",    "nifs",
        "nbeams",       "ibeam",      "barycentric", "pulsarcentric", "nsamples", "nbins"};
    static const std::set<std::string> doubles{"fch1",    "foff",    "tstart",   "tsamp",
                                               "src_raj", "src_dej", "az_start", "za_start",
                                               "refdm",   "period"};
    if (integers.contains(key)) {
      numbers_[key] = take_number<int32_t>();
    } else if (doubles.contains(key)) {
      numbers_[key] = take_number<double>();
    } else if (key == "fchannel") {
      channels_mhz_.push_back(take_number<double>());
    } else if (key == "signed") {
      numbers_[key] = take_number<int8_t>();
    } else if (key == "npuls") {
      take(sizeof(int64_t));
    } else if (key == "source_name") {
      const std::string name = take_string();
      source_name_ = trimmed(name.substr(0, name.find('\0')));
    } else if (key == "rawdatafile") {
      take_string();
    } else if (key != "HEADER_START" && key != "FREQUENCY_START" && key != "FREQUENCY_END") {
      // Values carry no type, so there is no telling where the next key starts.
      throw InputError(
          fmt::format("its header is damaged, or has the unknown key \"{}\"", cleaned(key, 40)));
    }
  }

  Bytes& bytes_;
  std::string start_;
  int64_t place_ = 0;
  std::map<std::string, double> numbers_;
  std::string source_name_;
  std::vector<double> channels_mhz_;
};

// From hhmmss.s or ddmmss.s, whose sign covers all its fields.
std::optional<double> from_packed_angle(std::optional<double> packed) {
  if (!packed) return std::nullopt;
  const double size = std::abs(*packed);
  const double minutes = std::floor(std::fmod(size, 1e4) / 100);
  return std::copysign(std::floor(size / 1e4) + minutes / 60 + std::fmod(size, 100) / 3600,
                       *packed);
}

SampleType sigproc_type(const SigprocHeader& header) {
  using enum SampleType::Number;
  const auto bits = static_cast<int>(header.count("nbits", 32));
  const bool is_signed = bits >= 8 && header.number("signed") > 0;
  const SampleType type{false, bits == 32 ? kFloat : is_signed ? kSigned : kUnsigned, bits};
  if (!can_unpack(type))
    throw InputError(fmt::format("its header's nbits is {}, not 1, 2, 4, 8, 16 or 32", bits));
  return type;
}

void use_listed_channels(const std::vector<double>& channels_mhz, Filterbank& file) {
  if (std::ssize(channels_mhz) != file.channels) {
    throw InputError(fmt::format("its header lists {} frequencies for {} channels",
                                 channels_mhz.size(), file.channels));
  }
  const double step_mhz =
      (channels_mhz.back() - channels_mhz.front()) / static_cast<double>(file.channels - 1);
  for (size_t i = 0; i < channels_mhz.size(); ++i) {
    const double error_mhz = channels_mhz[i] - channels_mhz[0] - static_cast<double>(i) * step_mhz;
    if (!(std::abs(error_mhz) <= 0.1 * std::abs(step_mhz)))
      throw InputError("its channels are not evenly spaced, so no drift can be followed in them");
  }
  file.first_channel_mhz = channels_mhz.front();
  file.channel_step_mhz = step_mhz;
}

void count_spectra(const SigprocHeader& header, int64_t data_bytes, Filterbank& file) {
  const int64_t spectrum_bits = file.ifs * file.channels * file.type.bits;
  file.spectra = 8 * data_bytes / spectrum_bits;
  if (file.spectra == 0) {
    throw InputError(fmt::format("it is cut short: a spectrum needs {} bytes, and it has {}",
                                 (spectrum_bits + 7) / 8, data_bytes));
  }
  std::vector<std::string>& warnings = file.description.warnings;
  if (const double stated = header.number("nsamples").value_or(0);
      stated > static_cast<double>(file.spectra)) {
    warnings.push_back(
        fmt::format("it is cut short: it holds {} of its {} spectra", file.spectra, stated));
  } else if (8 * data_bytes % spectrum_bits >= 8) {
    warnings.push_back(fmt::format(
        "it is cut short within a spectrum, so only the {} before that are read", file.spectra));
  }
}

}  // namespace

bool starts_like_sigproc(std::string_view first_bytes) {
  return first_bytes.starts_with(std::string_view("\x0c\0\0\0HEADER_START", 16));
}

Filterbank sigproc_filterbank(const std::filesystem::path& path) {
  std::shared_ptr<Bytes> bytes = open_file_bytes(path);
  const SigprocHeader header(*bytes);
  if (const double kind = header.number("data_type").value_or(1); kind > 1) {
    throw InputError(fmt::format(
        "its data_type is {}, so it is a time series or another product, and no filterbank", kind));
  }
  Filterbank file;
  file.description.format = "sigproc";
  file.description.source_name = header.source_name();
  file.description.right_ascension_hours = from_packed_angle(header.number("src_raj"));
  file.description.declination_degrees = from_packed_angle(header.number("src_dej"));
  file.description.observatory = observatory_of_sigproc_id(header.number("telescope_id"));
  file.description.is_barycentric = header.number("barycentric") > 0;
  file.first_channel_mhz = header.number("fch1");
  file.channel_step_mhz = header.number("foff");
  file.spectrum_s = header.number("tsamp");
  file.start_mjd = header.number("tstart");
  file.channels =
      header.count("nchans", kMaxSpectrumChannels, std::ssize(header.listed_channels_mhz()));
  file.ifs = header.count("nifs", kMaxIfs, 1);
  file.type = sigproc_type(header);
  if (header.listed_channels_mhz().size() > 1)
    use_listed_channels(header.listed_channels_mhz(), file);
  count_spectra(header, bytes->size() - header.size_bytes(), file);
  file.powers = packed_powers(bytes, {header.size_bytes(), file.type, file.ifs, file.channels});
  return file;
}

}  // namespace chirpgrid::recordings
