#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "workunits/input_error.h"
#include "workunits/recordings/archive_members.h"
#include "workunits/recordings/file_name.h"
#include "workunits/recordings/formats.h"
#include "workunits/recordings/sigmf_metadata.h"

namespace chirpgrid::recordings {
namespace {

constexpr int64_t kAlwaysVerifiedBytes = 64 << 20;

using FloatSeconds = std::chrono::duration<double>;

// Joins captures into segments, and cuts at each retune or gap.
class CaptureJoiner {
 public:
  explicit CaptureJoiner(Layout& layout)
      : layout_(layout), rate_hz_(layout.description.sample_rate_hz) {}

  void add(const SigmfCapture& capture, const Extent& extent) {
    const bool is_first = layout_.segments.empty();
    const double gap_s = is_first ? 0 : gap_before(capture);
    if (gap_s < 0 && !went_back_) {
      went_back_ = true;
      layout_.description.warnings.emplace_back(
          "its captures go back in time, so later times are only counted on");
    }
    end_s_ += std::max(gap_s, 0.0);
    if (is_first || gap_s != 0 ||
        capture.frequency_hz != layout_.segments.back().center_frequency_hz) {
      layout_.segments.push_back({end_s_, capture.frequency_hz, {}});
    }
    layout_.segments.back().extents.push_back(extent);
    if (capture.samples_lost_so_far) samples_lost_ = *capture.samples_lost_so_far;
    if (capture.time) note_time(*capture.time);
    end_s_ += static_cast<double>(extent.samples) / rate_hz_;
  }

 private:
  void note_time(UtcTime time) {
    constexpr double kLongestS = 1e9;  // Nanoseconds would overflow not far beyond.
    if (!has_time_ && end_s_ < kLongestS) {
      layout_.description.start =
          time - std::chrono::round<UtcTime::duration>(FloatSeconds(end_s_));
    }
    has_time_ = true;
    last_time_ = time;
    last_time_s_ = end_s_;
  }

  // Counted samples are exact, so they go before clocks.
  [[nodiscard]] double gap_before(const SigmfCapture& capture) const {
    const int64_t lost = capture.samples_lost_so_far.value_or(samples_lost_) - samples_lost_;
    if (lost > 0) return static_cast<double>(lost) / rate_hz_;
    if (!capture.time || !has_time_) return static_cast<double>(lost) / rate_hz_;
    const double gap_s = FloatSeconds(capture.time->time_since_epoch()).count() -
                         FloatSeconds(last_time_.time_since_epoch()).count() -
                         (end_s_ - last_time_s_);
    return std::abs(gap_s) > clock_tolerance_s(capture, lost)
               ? gap_s
               : static_cast<double>(lost) / rate_hz_;
  }

  [[nodiscard]] double clock_tolerance_s(const SigmfCapture& capture, int64_t lost) const {
    if (capture.samples_lost_so_far && lost == 0) return 1;
    const auto is_whole_ms = [](UtcTime time) {
      return time == std::chrono::floor<std::chrono::milliseconds>(time);
    };
    return std::max(1 / rate_hz_,
                    is_whole_ms(*capture.time) && is_whole_ms(last_time_) ? 1e-3 : 2e-6);
  }

  Layout& layout_;
  double rate_hz_;
  double end_s_ = 0;
  int64_t samples_lost_ = 0;
  bool has_time_ = false;
  UtcTime last_time_;
  double last_time_s_ = 0;
  bool went_back_ = false;
};

void lay_out_captures(std::vector<SigmfCapture> captures, int64_t data_bytes, Layout& layout) {
  if (captures.front().sample_start > 0) {
    layout.description.inferred.emplace_back(
        "the samples before its first capture are taken as part of it");
    SigmfCapture before;
    before.samples_lost_so_far = captures.front().samples_lost_so_far;
    before.frequency_hz = captures.front().frequency_hz;
    captures.insert(captures.begin(), before);
  }
  CaptureJoiner joiner(layout);
  int64_t offset = 0;
  for (size_t i = 0; i < captures.size(); ++i) {
    offset += captures[i].header_bytes;
    const int64_t available = std::max<int64_t>(data_bytes - offset, 0) / layout.stride_bytes;
    const bool is_last = i + 1 == captures.size();
    const int64_t stated =
        is_last ? available : captures[i + 1].sample_start - captures[i].sample_start;
    const int64_t samples = std::min(stated, available);
    if (samples > 0) {
      joiner.add(captures[i],
                 {layout.sources.front().get(), offset, samples, layout.type.size_bytes()});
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
  if (layout.segments.empty()) layout.segments.push_back({0, captures.front().frequency_hz, {}});
}

Layout lay_out_sigmf(const SigmfMetadata& metadata, const std::shared_ptr<Bytes>& data,
                     const RecordingOptions& options) {
  Layout layout;
  layout.sources = {data};
  layout.type = metadata.type;
  layout.stride_bytes = metadata.type.size_bytes() * metadata.channels;
  layout.description.format = "sigmf";
  layout.description.channels = metadata.channels;
  settle_sample_rate(layout, metadata.sample_rate_hz, "core:sample_rate", options);
  lay_out_captures(metadata.captures, data->size() - metadata.trailing_bytes, layout);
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

}  // namespace

Layout sigmf_layout(const std::filesystem::path& metadata_path, const RecordingOptions& options) {
  const SigmfMetadata metadata = read_sigmf_metadata(*file_bytes(metadata_path));
  std::filesystem::path data_path =
      metadata_path.parent_path() / data_file_name(metadata, metadata_path);
  if (metadata.dataset.empty())
    data_path = file_beside(metadata_path, "sigmf-data").value_or(data_path);
  std::shared_ptr<Bytes> data;
  try {
    data = file_bytes(data_path);
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("its data file {}: {}", data_path.filename().string(), error.what()));
  }
  Layout layout = lay_out_sigmf(metadata, data, options);
  layout.description.name = metadata_path.stem();
  layout.description.files = {metadata_path, data_path};
  return layout;
}

std::vector<Layout> sigmf_archive_layouts(const std::filesystem::path& path,
                                          const RecordingOptions& options) {
  constexpr size_t kMaxRecordings = 1000;
  const std::vector<ArchiveMember> members = archive_members(path);
  std::map<std::filesystem::path, std::shared_ptr<Bytes>> by_path;
  for (const ArchiveMember& member : members)
    by_path[with_plain_extension(member.path)] = member.bytes;

  std::vector<Layout> layouts;
  for (const ArchiveMember& member : members) {
    if (extension_of(member.path) != "sigmf-meta" || is_hidden(member.path)) continue;
    if (layouts.size() == kMaxRecordings)
      throw InputError(fmt::format("it holds over {} recordings", kMaxRecordings));
    try {
      const SigmfMetadata metadata = read_sigmf_metadata(*member.bytes);
      const std::string name = data_file_name(metadata, member.path);
      const auto data = by_path.find(with_plain_extension(member.path.parent_path() / name));
      if (data == by_path.end())
        throw InputError("its data file " + name + " is not in the archive");
      layouts.push_back(lay_out_sigmf(metadata, data->second, options));
    } catch (const InputError& error) {
      throw InputError(member.path.string() + ": " + error.what());
    }
    layouts.back().description.name = member.path.stem();
    layouts.back().description.files = {path};
  }
  if (layouts.empty()) throw InputError("the archive holds no .sigmf-meta file");
  return layouts;
}

}  // namespace chirpgrid::recordings
