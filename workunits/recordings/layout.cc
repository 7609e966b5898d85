#include "workunits/recordings/layout.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/assert.h"
#include "common/crypto.h"
#include "workunits/input_error.h"
#include "workunits/recordings/formats.h"

namespace chirpgrid::recordings {
namespace {

class LaidOutRecording : public Recording {
 public:
  explicit LaidOutRecording(Layout layout) : layout_(std::move(layout)) {}

  [[nodiscard]] const RecordingDescription& description() const override {
    return layout_.description;
  }

  [[nodiscard]] std::unique_ptr<StreamReader> read(size_t stream, SampleRange range) override {
    return make_stream_reader(layout_, layout_.description.streams.at(stream), range);
  }

  [[nodiscard]] const std::string& samples_digest() override {
    if (!digest_.empty()) return digest_;
    const RecordingDescription& description = layout_.description;
    constexpr int64_t kPieceBytes = 1 << 18;
    // Each piece starts with the hash of the one before, and runs on across extents.
    std::string piece = fmt::format("{} {} {} {} ", description.sample_type, layout_.zero_level,
                                    description.channels, description.polarisations);
    const auto add = [&](Bytes& source, int64_t first, int64_t end) {
      for (int64_t offset = first, count = 0; offset < end; offset += count) {
        count = std::min(kPieceBytes - std::ssize(piece), end - offset);
        piece += source.read_up_to(offset, count);
        if (std::ssize(piece) == kPieceBytes) piece = sha256_hex(piece);
      }
    };
    if (layout_.decoder) add(*layout_.sources.front(), 0, layout_.sources.front()->size());
    for (const Segment& segment : layout_.segments) {
      for (const auto& [source, first, samples, channel_stride_bytes] : segment.extents) {
        if (source == nullptr || samples == 0 || layout_.decoder) continue;
        add(*source, first,
            first + (samples - 1) * layout_.stride_bytes +
                (description.channels - 1) * channel_stride_bytes +
                layout_.polarisation_offset(description.polarisations - 1) +
                layout_.type.size_bytes());
      }
    }
    digest_ = sha256_hex(piece);
    return digest_;
  }

 private:
  Layout layout_;
  std::string digest_;
};

// The option fills in the segments that have no centre. If none lacks one, it moves them all alike.
void apply_center(Layout& layout, double center_hz) {
  const auto has_center = [](const Segment& s) { return s.center_frequency_hz.has_value(); };
  double shift_hz = 0;
  if (std::ranges::all_of(layout.segments, has_center)) {
    const double stated_hz = *layout.segments.front().center_frequency_hz;
    shift_hz = center_hz - stated_hz;
    if (shift_hz != 0) layout.description.inferred.push_back(replaced_center_note(stated_hz));
  }
  for (Segment& segment : layout.segments) {
    segment.center_frequency_hz = segment.center_frequency_hz.value_or(center_hz) + shift_hz;
  }
}

void settle_center(Layout& layout, const RecordingOptions& options) {
  RecordingDescription& description = layout.description;
  if (options.center_frequency_hz) apply_center(layout, *options.center_frequency_hz);
  size_t unknown = 0;
  for (const Segment& segment : layout.segments) {
    if (!description.center_frequency_hz)
      description.center_frequency_hz = segment.center_frequency_hz;
    unknown += segment.center_frequency_hz ? 0 : 1;
  }
  if (unknown == 0) return;
  description.warnings.push_back(
      unknown == layout.segments.size()
          ? "it gives no centre frequency, so frequencies are offsets from the centre; "
            "--center-frequency supplies it"
          : fmt::format("{} of its {} segments give no centre frequency, so theirs are offsets "
                        "from the centre; --center-frequency supplies it",
                        unknown, layout.segments.size()));
}

// The stream of each segment's first channel, as if that lay at the centre.
std::vector<Stream> count_segments(Layout& layout) {
  RecordingDescription& description = layout.description;
  std::vector<Stream> streams;
  for (const Segment& segment : layout.segments) {
    Stream stream{.segment = static_cast<int>(streams.size()),
                  .sample_rate_hz = segment.sample_rate_hz.value_or(description.sample_rate_hz),
                  .center_frequency_hz = segment.center_frequency_hz.value_or(0),
                  .start_s = segment.start_s,
                  .real_valued = !layout.type.is_complex};
    for (const Extent& extent : segment.extents) {
      stream.samples += extent.samples;
      (extent.source != nullptr ? description.samples : description.lost_samples) += extent.samples;
    }
    streams.push_back(stream);
  }
  return streams;
}

void list_streams(Layout& layout) {
  RecordingDescription& description = layout.description;
  const int64_t count =
      std::ssize(layout.segments) * description.channels * description.polarisations;
  if (count > kMaxStreams) {
    throw InputError(
        fmt::format("its channels, polarisations and segments make {} streams, and the limit is {}",
                    count, kMaxStreams));
  }
  const std::vector<Stream> segments = count_segments(layout);
  for (int channel = 0; channel < description.channels; ++channel) {
    const double place =
        channel % layout.channels_per_antenna - (layout.channels_per_antenna - 1) / 2.0;
    for (int polarisation = 0; polarisation < description.polarisations; ++polarisation) {
      for (Stream stream : segments) {
        stream.channel = channel;
        stream.polarisation = polarisation;
        stream.center_frequency_hz +=
            place * layout.channel_spacing_hz + layout.tuning_of(channel).offset_hz;
        require_center_in_limit(stream.center_frequency_hz);
        description.streams.push_back(stream);
      }
    }
  }
}

}  // namespace

void settle_sample_rate(Layout& layout, std::optional<double> stated_hz, std::string_view lack,
                        const RecordingOptions& options) {
  if (!stated_hz && !options.sample_rate_hz) {
    throw InputError(fmt::format("it has no {}: give --sample-rate HZ", lack));
  }
  const double rate_hz = options.sample_rate_hz ? *options.sample_rate_hz : *stated_hz;
  if (!(rate_hz >= kMinRateHz && rate_hz <= kMaxRateHz)) {
    throw InputError(
        fmt::format("a sample rate of {:g} Hz is not between {:g} and {:g}: give --sample-rate HZ",
                    rate_hz, kMinRateHz, kMaxRateHz));
  }
  if (stated_hz && *stated_hz != rate_hz) {
    layout.description.inferred.push_back(
        fmt::format("sample rate: --sample-rate replaces the file's {} Hz", *stated_hz));
  }
  layout.description.sample_rate_hz = rate_hz;
}

std::optional<UtcTime> utc_from_mjd(double days, double more_s) {
  constexpr double kUnixEpochMjd = 40587;
  if (!std::isfinite(days)) return std::nullopt;
  const double whole = std::floor(days);
  return utc_from_unix((whole - kUnixEpochMjd) * 86400, (days - whole) * 86400 + more_s);
}

void settle_start(RecordingDescription& description, const RecordingOptions& options) {
  if (options.start && description.start && *options.start != *description.start) {
    description.inferred.push_back("start: --start replaces the file's " +
                                   format_utc(*description.start));
  }
  if (options.start) description.start = options.start;
}

void require_center_in_limit(double center_hz) {
  if (std::abs(center_hz) <= kMaxCenterHz) return;
  throw InputError(fmt::format("a centre frequency of {:g} Hz is past the limit of {:g}", center_hz,
                               kMaxCenterHz));
}

std::string replaced_center_note(double stated_hz) {
  return fmt::format("centre frequency: --center-frequency replaces the file's {} Hz", stated_hz);
}

void note_unused_format(RecordingDescription& description, const RecordingOptions& options) {
  const std::string asked = absl::AsciiStrToLower(options.format);
  const std::string& format = description.format;
  if (asked.empty() || asked == format || !is_self_describing_format(format)) return;
  description.warnings.push_back(
      fmt::format("it is a {} file, so --format {} is not applied", format, asked));
}

std::unique_ptr<Recording> make_recording(Layout layout, const RecordingOptions& options) {
  CHIRPGRID_ASSERT(!layout.segments.empty() && (layout.stride_bytes > 0 || layout.decoder));
  RecordingDescription& description = layout.description;
  check_samples(layout, options);
  description.sample_type = layout.type.name();
  settle_start(description, options);
  if (options.swap_iq && !layout.type.is_complex) {
    if (!is_from_observatory(description.format))
      throw InputError("its samples are real, so --swap-iq has nothing to swap");
    layout.mirrored = !layout.mirrored;  // They are of the other sideband.
  }
  layout.swapped = options.swap_iq && layout.type.is_complex;
  settle_center(layout, options);
  list_streams(layout);
  return std::make_unique<LaidOutRecording>(std::move(layout));
}

Layout single_file_layout(const std::filesystem::path& path, std::string format) {
  Layout layout;
  layout.sources = {file_bytes(path)};
  layout.description.name = path.stem();
  layout.description.files = {path};
  layout.description.format = std::move(format);
  return layout;
}

}  // namespace chirpgrid::recordings
