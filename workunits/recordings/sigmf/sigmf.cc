#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "workunits/input_error.h"
#include "workunits/recordings/bytes.h"
#include "workunits/recordings/formats.h"
#include "workunits/recordings/name_facts.h"
#include "workunits/recordings/sigmf/clock_gaps.h"
#include "workunits/recordings/sigmf/sigmf_metadata.h"

namespace chirpgrid::recordings {
namespace {

constexpr int64_t kAlwaysVerifiedBytes = 64 << 20;

using FloatSeconds = std::chrono::duration<double>;

// A capture that has samples.
struct PlacedCapture : SigmfCapture {
  Extent extent;
  double rate_hz = 0;
  int64_t lost_before = 0;            // Samples since the last capture, by core:global_index.
  std::optional<double> clock_gap_s;  // As find_clock_gaps gives it.
};

double stamp_precision_s(const PlacedCapture& capture, UtcTime earlier) {
  if (capture.samples_lost_so_far && capture.lost_before == 0) return 1;
  const auto is_whole_ms = [](UtcTime time) {
    return time == std::chrono::floor<std::chrono::milliseconds>(time);
  };
  return std::max(1 / capture.rate_hz,
                  is_whole_ms(*capture.time) && is_whole_ms(earlier) ? 1e-3 : 2e-6);
}

// Gaps come from core:global_index where it shows any, since it is exact, and else from time
// stamps.
void find_gaps(std::vector<PlacedCapture>& captures) {
  std::vector<ClockStep> steps;
  std::vector<PlacedCapture*> stamped;
  std::optional<UtcTime> last_time;
  double counted_s = 0;
  int64_t lost = captures.front().samples_lost_so_far.value_or(0);
  for (PlacedCapture& capture : captures) {
    capture.lost_before = capture.samples_lost_so_far.value_or(lost) - lost;
    lost += capture.lost_before;
    counted_s += static_cast<double>(std::max<int64_t>(capture.lost_before, 0)) / capture.rate_hz;
    if (capture.time && last_time && capture.lost_before <= 0) {
      const double stamped_s = FloatSeconds(capture.time->time_since_epoch()).count() -
                               FloatSeconds(last_time->time_since_epoch()).count();
      steps.push_back({counted_s, stamped_s - counted_s, stamp_precision_s(capture, *last_time)});
      stamped.push_back(&capture);
    }
    if (capture.time) {
      last_time = capture.time;
      counted_s = 0;
    }
    counted_s += static_cast<double>(capture.extent.samples) / capture.rate_hz;
  }
  const std::vector<std::optional<double>> gaps = find_clock_gaps(steps);
  for (size_t i = 0; i < gaps.size(); ++i) stamped[i]->clock_gap_s = gaps[i];
}

// Joins captures into segments, and cuts at each retune, change of rate or gap.
class CaptureJoiner {
 public:
  explicit CaptureJoiner(Layout& layout) : layout_(layout) {}

  void add(const PlacedCapture& capture) {
    const bool is_first = layout_.segments.empty();
    const double gap_s = is_first ? 0 : gap_before(capture);
    if (gap_s < 0 && !went_back_) {
      went_back_ = true;
      layout_.description.warnings.emplace_back(
          "its captures go back in time, so later times are only counted on");
    }
    end_s_ += std::max(gap_s, 0.0);
    if (is_first || gap_s != 0 ||
        capture.frequency_hz != layout_.segments.back().center_frequency_hz ||
        capture.rate_hz != layout_.segments.back().sample_rate_hz) {
      layout_.segments.push_back({end_s_, capture.frequency_hz, {}, capture.rate_hz});
    }
    layout_.segments.back().extents.push_back(capture.extent);
    if (capture.time) note_time(*capture.time);
    end_s_ += static_cast<double>(capture.extent.samples) / capture.rate_hz;
  }

 private:
  void note_time(UtcTime time) {
    constexpr double kLongestS = 1e9;  // Nanoseconds would overflow not far beyond.
    if (!last_time_ && end_s_ < kLongestS) {
      layout_.description.start =
          time - std::chrono::round<UtcTime::duration>(FloatSeconds(end_s_));
    }
    last_time_ = time;
    last_time_s_ = end_s_;
  }

  [[nodiscard]] double gap_before(const PlacedCapture& capture) const {
    if (!capture.clock_gap_s) return static_cast<double>(capture.lost_before) / capture.rate_hz;
    return FloatSeconds(capture.time->time_since_epoch()).count() -
           FloatSeconds(last_time_->time_since_epoch()).count() - (end_s_ - last_time_s_) +
           *capture.clock_gap_s;
  }

  Layout& layout_;
  double end_s_ = 0;
  std::optional<UtcTime> last_time_;
  double last_time_s_ = 0;
  bool went_back_ = false;
};

// --sample-rate replaces the first capture's rate, and changes the others in proportion.
double rate_of_capture(const SigmfCapture& capture, const SigmfMetadata& metadata,
                       double first_hz) {
  const auto stated_hz = [&](const SigmfCapture& of) {
    return of.sample_rate_hz ? of.sample_rate_hz : metadata.sample_rate_hz;
  };
  const std::optional<double> own_hz = stated_hz(capture);
  const std::optional<double> stated_first_hz = stated_hz(metadata.captures.front());
  if (own_hz == stated_first_hz || !(own_hz >= kMinRateHz)) return first_hz;
  return stated_first_hz >= kMinRateHz ? *own_hz * (first_hz / *stated_first_hz) : *own_hz;
}

std::vector<PlacedCapture> place_captures(const SigmfMetadata& metadata, int64_t data_bytes,
                                          Layout& layout) {
  std::vector<SigmfCapture> captures = metadata.captures;
  if (captures.front().sample_start > 0) {
    layout.description.inferred.emplace_back(
        "the samples before its first capture are taken as part of it");
    SigmfCapture before;
    before.samples_lost_so_far = captures.front().samples_lost_so_far;
    before.frequency_hz = captures.front().frequency_hz;
    before.sample_rate_hz = captures.front().sample_rate_hz;
    captures.insert(captures.begin(), before);
  }
  std::vector<PlacedCapture> placed;
  int64_t offset = 0;
  for (size_t i = 0; i < captures.size(); ++i) {
    offset += captures[i].header_bytes;
    const int64_t available = std::max<int64_t>(data_bytes - offset, 0) / layout.stride_bytes;
    const bool is_last = i + 1 == captures.size();
    const int64_t stated =
        is_last ? available : captures[i + 1].sample_start - captures[i].sample_start;
    const int64_t samples = std::min(stated, available);
    if (samples > 0) {
      placed.push_back({captures[i],
                        {layout.sources.front().get(), offset, samples, layout.type.size_bytes()},
                        rate_of_capture(captures[i], metadata, layout.description.sample_rate_hz),
                        0,
                        std::nullopt});
    }
    offset += samples * layout.stride_bytes;
    if (samples < stated || offset > data_bytes) {
      layout.description.warnings.emplace_back(
          "its data ends before its last capture: it may be cut short");
      break;
    }
    if (is_last && offset < data_bytes) {
      layout.description.warnings.emplace_back(
          "its data ends within a sample: it is cut short, or of another datatype");
    }
  }
  return placed;
}

void lay_out_captures(const SigmfMetadata& metadata, int64_t data_bytes, Layout& layout) {
  std::vector<PlacedCapture> captures = place_captures(metadata, data_bytes, layout);
  if (captures.empty()) {
    layout.segments.push_back({0, metadata.captures.front().frequency_hz, {}});
    return;
  }
  find_gaps(captures);
  CaptureJoiner joiner(layout);
  for (const PlacedCapture& capture : captures) joiner.add(capture);
  const auto [slowest, fastest] = std::ranges::minmax(captures, {}, &PlacedCapture::rate_hz);
  if (slowest.rate_hz != fastest.rate_hz) {
    layout.description.inferred.push_back(
        fmt::format("sample rate: its captures change it, between {} and {} Hz", slowest.rate_hz,
                    fastest.rate_hz));
  }
}

void describe_sigmf_observation(const SigmfMetadata& metadata, RecordingDescription& description) {
  description.source_name = metadata.source_name;
  description.right_ascension_hours = metadata.right_ascension_hours;
  description.declination_degrees = metadata.declination_degrees;
  description.observatory = metadata.observatory;
  if (metadata.has_bad_geolocation)
    description.warnings.emplace_back("its core:geolocation is no place on the Earth");
}

Layout lay_out_sigmf(const SigmfMetadata& metadata, const std::shared_ptr<Bytes>& data,
                     const RecordingOptions& options) {
  Layout layout;
  layout.sources = {data};
  layout.type = metadata.type;
  layout.stride_bytes = metadata.type.size_bytes() * metadata.channels;
  layout.description.format = "sigmf";
  layout.description.polarisations = metadata.channels_are_polarisations ? 2 : 1;
  layout.description.channels = metadata.channels / layout.description.polarisations;
  describe_sigmf_observation(metadata, layout.description);
  layout.description.first_sample_index = metadata.offset;
  const SigmfCapture& first = metadata.captures.front();
  settle_sample_rate(layout, first.sample_rate_hz ? first.sample_rate_hz : metadata.sample_rate_hz,
                     "core:sample_rate", options);
  if (first.header_bytes == 0) {
    if (const auto foreign = foreign_format_of(*data))
      throw InputError("its data file: " + foreign->cause);
    if (const std::string format = telescope_format_in(*data); !format.empty()) {
      throw InputError(fmt::format(
          "its data file is in the format {}, with headers: open that without the metadata",
          format));
    }
  }
  lay_out_captures(metadata, data->size() - metadata.trailing_bytes, layout);
  const bool verify = options.verify_checksum || data->size() <= kAlwaysVerifiedBytes;
  if (verify && !metadata.sha512.empty() && sha512_hex(*data) != metadata.sha512) {
    layout.description.warnings.emplace_back(
        "its data does not match core:sha512: it is damaged, cut short or edited");
  }
  return layout;
}

std::string data_file_name(const SigmfMetadata& metadata, const std::filesystem::path& path) {
  return metadata.dataset.empty() ? path.stem().string() + ".sigmf-data" : metadata.dataset;
}

// So that NAME.SIGMF-DATA is found too.
std::filesystem::path with_plain_extension(std::filesystem::path path) {
  return path.replace_extension(absl::AsciiStrToLower(path.extension().string()));
}

struct ArchivedRecording {
  std::filesystem::path path;  // Of its metadata.
  SigmfMetadata metadata;
  const ArchiveMember* data = nullptr;
};

std::vector<ArchivedRecording> recordings_among(const std::vector<ArchiveMember>& members) {
  constexpr size_t kMaxRecordings = 10'000;
  std::map<std::filesystem::path, const ArchiveMember*> by_path;
  for (const ArchiveMember& member : members) by_path[with_plain_extension(member.path)] = &member;

  std::vector<ArchivedRecording> recordings;
  for (const ArchiveMember& member : members) {
    if (extension_of(member.path) != "sigmf-meta" || is_hidden(member.path)) continue;
    if (recordings.size() == kMaxRecordings)
      throw InputError(fmt::format("it holds over {} recordings", kMaxRecordings));
    naming_errors(member.path.string() + ": ", [&] {
      SigmfMetadata metadata = read_sigmf_metadata(*member.bytes);
      const std::string name = data_file_name(metadata, member.path);
      const auto data = by_path.find(with_plain_extension(member.path.parent_path() / name));
      if (data == by_path.end())
        throw InputError("its data file " + name + " is not in the archive");
      recordings.push_back({member.path, std::move(metadata), data->second});
    });
  }
  return recordings;
}

}  // namespace

Layout sigmf_layout(const std::filesystem::path& metadata_path, const RecordingOptions& options) {
  const SigmfMetadata metadata = read_sigmf_metadata(*file_bytes(metadata_path));
  std::filesystem::path data_path =
      metadata_path.parent_path() / data_file_name(metadata, metadata_path);
  if (metadata.dataset.empty())
    data_path = file_beside(metadata_path, "sigmf-data").value_or(data_path);
  const auto data = naming_errors("its data file " + data_path.filename().string() + ": ",
                                  [&] { return file_bytes(data_path); });
  Layout layout = lay_out_sigmf(metadata, data, options);
  layout.description.name = metadata_path.stem();
  layout.description.files = {metadata_path, data_path};
  return layout;
}

std::vector<Layout> sigmf_archive_layouts(const std::filesystem::path& path,
                                          const RecordingOptions& options) {
  const std::vector<ArchiveMember> members = archive_members(path);
  std::vector<ArchivedRecording> recordings = recordings_among(members);
  if (recordings.empty()) throw InputError("the archive holds no .sigmf-meta file");
  // Whoever goes through them in this order reads a compressed archive forwards.
  std::ranges::stable_sort(recordings, {}, &ArchivedRecording::data);
  std::vector<Layout> layouts;
  for (const ArchivedRecording& recording : recordings) {
    naming_errors(recording.path.string() + ": ", [&] {
      layouts.push_back(lay_out_sigmf(recording.metadata, recording.data->bytes, options));
    });
    layouts.back().description.name = recording.path.stem();
    layouts.back().description.files = {path};
  }
  for (const ArchiveMember& member : members) {
    if (extension_of(member.path) == "sigmf-data" && !is_hidden(member.path) &&
        !std::ranges::binary_search(recordings, &member, {}, &ArchivedRecording::data)) {
      layouts.front().description.warnings.push_back(fmt::format(
          "the archive's {} has no .sigmf-meta file, and is not read", member.path.string()));
    }
  }
  return layouts;
}

}  // namespace chirpgrid::recordings
