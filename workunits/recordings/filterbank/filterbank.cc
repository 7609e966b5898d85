#include "workunits/recordings/filterbank/filterbank.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "common/crypto.h"
#include "common/text.h"
#include "workunits/input_error.h"
#include "workunits/recordings/filterbank/tiles.h"
#include "workunits/recordings/layout.h"

namespace chirpgrid::recordings {
namespace {

std::string hash_of_powers(std::span<const float> powers) {
  return sha256_hex({reinterpret_cast<const char*>(powers.data()), powers.size_bytes()});
}

class FilterbankRecording : public Recording, private SpectraSource {
 public:
  FilterbankRecording(RecordingDescription description, std::unique_ptr<StoredPowers> powers)
      : description_(std::move(description)), powers_(std::move(powers)) {}

  [[nodiscard]] const RecordingDescription& description() const override { return description_; }
  [[nodiscard]] const SpectraSource* spectra() const override { return this; }

  [[nodiscard]] std::unique_ptr<StreamReader> read(size_t, SampleRange) override {
    throw std::logic_error("a filterbank holds no voltages");
  }

  // Of the total powers, so that it is the same in either format.
  [[nodiscard]] const std::string& samples_digest() override {
    if (!digest_.empty()) return digest_;
    const SpectraShape& shape = *description_.spectra;
    std::string chain = fmt::format("spectra {} {}", shape.spectra, shape.channels);
    for_each_tile(*this, shape, [&](std::span<const float> powers) {
      chain = sha256_hex(chain + hash_of_powers(powers));
    });
    digest_ = chain;
    return digest_;
  }

 private:
  void read(SampleRange spectra, SampleRange channels, std::span<float> powers) const override {
    const SpectraShape& shape = *description_.spectra;
    const auto is_within = [](SampleRange range, int64_t size) {
      return range.first >= 0 && range.count >= 0 && range.end() <= size;
    };
    if (!is_within(spectra, shape.spectra) || !is_within(channels, shape.channels) ||
        std::ssize(powers) < spectra.count * channels.count) {
      throw std::out_of_range("a range of spectra lies outside its file");
    }
    if (spectra.count == 0 || channels.count == 0) return;
    PowerTarget target{powers.data(), channels.count, shape.stored_falling};
    if (shape.stored_falling) {
      channels.first = shape.channels - channels.end();
      target.first += channels.count - 1;
    }
    powers_->sum_ifs({spectra, {0, description_.polarisations}, channels}, target);
  }

  [[nodiscard]] int64_t channels_stored_together() const override {
    return powers_->channels_stored_together();
  }

  RecordingDescription description_;
  std::unique_ptr<StoredPowers> powers_;
  std::string digest_;
};

double header_size(std::optional<double> value, std::string_view key, double least, double most) {
  if (!value) throw InputError(fmt::format("its header has no {}", key));
  if (!(std::abs(*value) >= least && std::abs(*value) <= most)) {
    throw InputError(fmt::format("its header's {} is {:g}, which is not from {:g} to {:g} in size",
                                 key, *value, least, most));
  }
  return *value;
}

// A file that was cut out of a wider one may start anywhere in a coarse channel, so only whole ones
// count.
std::optional<int64_t> fine_channels_of(Filterbank& file, double channel_hz) {
  constexpr double kGreenBankCoarseHz = 187.5e6 / 64;
  const auto fitting = [&](double count) -> std::optional<int64_t> {
    if (!(count > 1.5 && count < static_cast<double>(file.channels) + 0.5)) return std::nullopt;
    const int64_t whole = std::llround(count);
    const bool is_whole = std::abs(count - static_cast<double>(whole)) < 0.05;
    return is_whole && file.channels % whole == 0 ? std::optional(whole) : std::nullopt;
  };
  if (file.fine_channels > 0) return fitting(*file.fine_channels);
  const std::optional<int64_t> count = fitting(kGreenBankCoarseHz / channel_hz);
  if (count) {
    file.description.inferred.push_back(fmt::format(
        "coarse channels: {} channels each, since that gives Green Bank's 2.93 MHz", *count));
  }
  return count;
}

SpectraShape shape_of(Filterbank& file) {
  if (file.spectra == 0) throw InputError("it holds no whole spectrum");
  const double step_hz = 1e6 * header_size(file.channel_step_mhz, "foff", 1e-12, kMaxRateHz / 1e6);
  const double first_hz = 1e6 * header_size(file.first_channel_mhz, "fch1", 0, kMaxCenterHz / 1e6);
  const double spectrum_s = header_size(file.spectrum_s, "tsamp", 1e-12, 1e6);
  if (spectrum_s < 0) throw InputError("its header's tsamp is negative");
  return {.channels = file.channels,
          .spectra = file.spectra,
          .lowest_hz = first_hz + std::min(step_hz, 0.0) * static_cast<double>(file.channels - 1),
          .channel_hz = std::abs(step_hz),
          .spectrum_s = spectrum_s,
          .stored_falling = step_hz < 0,
          .fine_channels = fine_channels_of(file, std::abs(step_hz))};
}

Stream stream_of(const SpectraShape& shape) {
  constexpr double kMaxSamples = 1e18;
  const double band_hz = shape.channel_hz * static_cast<double>(shape.channels);
  const double duration_s = shape.spectrum_s * static_cast<double>(shape.spectra);
  if (band_hz > kMaxRateHz || band_hz * duration_s > kMaxSamples) {
    throw InputError(fmt::format("its header gives {:g} Hz for {:g} s, which no receiver records",
                                 band_hz, duration_s));
  }
  return {.sample_rate_hz = band_hz,
          .center_frequency_hz = shape.lowest_hz + (band_hz - shape.channel_hz) / 2,
          .samples = std::max<int64_t>(std::llround(band_hz * duration_s), 1),
          .holds_spectra = true};
}

void retune(SpectraShape& shape, double center_hz, RecordingDescription& description) {
  require_center_in_limit(center_hz);
  const double stated_hz = stream_of(shape).center_frequency_hz;
  if (center_hz == stated_hz) return;
  shape.lowest_hz += center_hz - stated_hz;
  description.inferred.push_back(replaced_center_note(stated_hz));
}

// Writers that do not know where the telescope pointed leave zeros.
void check_position(RecordingDescription& description) {
  const double hours = description.right_ascension_hours.value_or(0);
  const double degrees = description.declination_degrees.value_or(0);
  const bool is_on_sky = hours >= 0 && hours < 24 && std::abs(degrees) <= 90;
  if (!is_on_sky)
    description.warnings.emplace_back("its src_raj and src_dej are no place on the sky");
  if (is_on_sky && (hours != 0 || degrees != 0) && description.right_ascension_hours &&
      description.declination_degrees) {
    return;
  }
  description.right_ascension_hours = description.declination_degrees = std::nullopt;
}

}  // namespace

std::unique_ptr<Recording> make_filterbank_recording(Filterbank file,
                                                     const RecordingOptions& options) {
  if (options.sample_rate_hz)
    throw InputError("it holds power spectra, which have no rate for --sample-rate to replace");
  if (options.swap_iq) throw InputError("it holds power spectra, so --swap-iq has nothing to swap");
  RecordingDescription& description = file.description;
  SpectraShape shape = shape_of(file);
  if (options.center_frequency_hz) retune(shape, *options.center_frequency_hz, description);
  const Stream stream = stream_of(shape);
  description.spectra = shape;
  description.streams = {stream};
  description.sample_type = file.type.name();
  description.sample_rate_hz = stream.sample_rate_hz;
  description.center_frequency_hz = stream.center_frequency_hz;
  description.samples = stream.samples;
  convert_any_decibels(file);
  description.polarisations = static_cast<int>(choose_power_ifs(file, options));
  if (file.start_mjd) description.start = utc_from_mjd(*file.start_mjd);
  settle_start(description, options);
  description.source_name = cleaned(description.source_name, kMaxSourceNameBytes);
  check_position(description);
  note_unused_format(description, options);
  return std::make_unique<FilterbankRecording>(std::move(description), std::move(file.powers));
}

std::string probe_spectra(const SpectraSource& source, const SpectraShape& shape) {
  constexpr int64_t kProbes = 16;
  constexpr int64_t kProbeValues = 1 << 16;
  // To find a place in a compressed spectrum, all that comes before it may have to be read.
  const int64_t reach = std::min<int64_t>(shape.channels, 1 << 22);
  const int64_t height = std::min((shape.spectra + kProbes - 1) / kProbes,
                                  std::max<int64_t>(kProbeValues / shape.channels, 1));
  const int64_t width = std::min(shape.channels, kProbeValues);
  std::string hashes;
  std::vector<float> powers(static_cast<size_t>(height * width));
  for (int64_t probe = 0; probe < kProbes; ++probe) {
    const int64_t stored = (reach - width) * probe / (kProbes - 1);
    source.read({(shape.spectra - height) * probe / (kProbes - 1), height},
                {shape.stored_falling ? shape.channels - width - stored : stored, width}, powers);
    hashes += hash_of_powers(powers);
  }
  return hashes;
}

}  // namespace chirpgrid::recordings
