#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "workunits/input_error.h"
#include "workunits/recordings/formats.h"
#include "workunits/recordings/layout.h"
#include "workunits/recordings/name_facts.h"

namespace chirpgrid::recordings {
namespace {

struct WavData {
  int64_t offset = 0;
  int64_t size_bytes = 0;
  std::optional<double> gps_s;  // A KiwiSDR's time of the first sample, in seconds of the week.
};

struct WavChunks {
  std::string format;  // The body of "fmt ".
  std::string auxi;
  std::vector<WavData> data;
  std::vector<std::string> warnings;
};

constexpr int64_t kChunkHeadBytes = 8;
constexpr int64_t kMaxTagBytes = 1 << 16;
constexpr int64_t kSizeWrap = int64_t{1} << 32;

bool is_chunk_head(std::string_view head) {
  return head.size() == kChunkHeadBytes &&
         std::ranges::all_of(head.substr(0, 4), [](char c) { return c >= ' ' && c <= '~'; });
}

// These may follow the samples even if they are cut short, or are no chunks.
bool starts_like_tag(std::string_view head, int64_t rest_bytes) {
  constexpr int64_t kId3v1Bytes = 128;
  return head.starts_with("LIST") || head.starts_with("id3 ") || head.starts_with("APETAGEX") ||
         head.starts_with("ID3\3") || head.starts_with("ID3\4") ||
         (head.starts_with("TAG") && rest_bytes == kId3v1Bytes);
}

// The most that fits in 31 or 32 bits, less some room for the header.
bool is_size_placeholder(int64_t stated) {
  const auto is_just_under = [&](int64_t limit) {
    return stated <= limit && stated >= limit - kMaxTagBytes;
  };
  return is_just_under(kSizeWrap / 2) || is_just_under(kSizeWrap);
}

std::optional<double> kiwi_time(std::string_view body) {
  constexpr uint8_t kNoFix = 254;  // The first byte is the age of the last fix.
  const auto whole_s = field_at<uint32_t>(body, 2);
  if (whole_s == 0 || field_at<uint8_t>(body, 0) >= kNoFix) return std::nullopt;
  return whole_s + field_at<uint32_t>(body, 6) * 1e-9;
}

// Mends sizes that a crash or the limit of 4 GiB has left wrong.
class ChunkWalk {
 public:
  explicit ChunkWalk(Bytes& bytes) : bytes_(bytes) {}

  WavChunks run() {
    int64_t offset = 12;
    for (int64_t count = 0;; ++count) {
      if (count == kMaxExtents) throw InputError(fmt::format("it has over {} chunks", kMaxExtents));
      const std::string head = bytes_.read_up_to(offset, kChunkHeadBytes);
      if (!is_chunk_head(head)) break;
      const int64_t body = offset + kChunkHeadBytes;
      const int64_t size_bytes = take(head.substr(0, 4), body, field_at<uint32_t>(head, 4));
      if (size_bytes > bytes_.size() - body) break;
      offset = body + size_bytes + size_bytes % 2;
    }
    if (bytes_.size() - offset > kMaxTagBytes) {
      chunks_.warnings.push_back(fmt::format("its last {} bytes are in no chunk, and are not read",
                                             bytes_.size() - offset));
    }
    return std::move(chunks_);
  }

 private:
  // Gives the chunk's true size.
  int64_t take(const std::string& id, int64_t offset, int64_t size_bytes) {
    if (id == "data") {
      size_bytes = data_size(size_bytes, offset);
      chunks_.data.push_back({offset, size_bytes, std::exchange(gps_s_, std::nullopt)});
      return size_bytes;
    }
    const auto body = [&] { return bytes_.read_up_to(offset, std::min(size_bytes, kMaxTagBytes)); };
    if (id == "fmt " && chunks_.format.empty()) chunks_.format = body();
    if (id == "auxi") chunks_.auxi = body();
    if (id == "ds64") long_size_bytes_ = std::max<int64_t>(field_at<int64_t>(body(), 8), 0);
    if (id == "kiwi") {
      is_kiwi_ = true;
      gps_s_ = kiwi_time(body());
    }
    return size_bytes;
  }

  // Whether what starts here is chunks, tags or padding, and not more samples.
  bool samples_end_at(int64_t offset) {
    constexpr int kEnoughChunks = 3;
    for (int chunks = 0; chunks < kEnoughChunks; ++chunks) {
      const int64_t rest = bytes_.size() - offset;
      const std::string next = bytes_.read_up_to(offset, kChunkHeadBytes);
      if (rest < kChunkHeadBytes || starts_like_tag(next, rest)) return true;
      if (rest <= kMaxTagBytes &&
          bytes_.read_up_to(offset, rest).find_first_not_of('\0') == std::string::npos) {
        return true;
      }
      const int64_t size_bytes = field_at<uint32_t>(next, 4);
      if (!is_chunk_head(next) || size_bytes > rest - kChunkHeadBytes) return false;
      offset += kChunkHeadBytes + size_bytes + size_bytes % 2;
    }
    return true;
  }

  // A writer that cannot seek, or that crashed, leaves any size at all: 0, the most that it can
  // write, or the size at its last flush. So a size counts only if the samples do end there.
  int64_t data_size(int64_t stated, int64_t offset) {
    const int64_t rest = bytes_.size() - offset;
    const bool is_long = long_size_bytes_ && stated == kSizeWrap - 1;
    if (is_long) stated = *long_size_bytes_;
    const bool is_alone = !is_kiwi_ && chunks_.data.empty();
    if (is_alone && !is_long && rest >= kSizeWrap) {
      chunks_.warnings.emplace_back(
          "it is over 4 GiB, which its header cannot say: it is read to its end");
      // A size that has only wrapped round still shows where tags begin.
      const int64_t tag_bytes = (rest - stated) % kSizeWrap;
      const bool has_tags = tag_bytes <= kMaxTagBytes && samples_end_at(bytes_.size() - tag_bytes);
      return has_tags ? rest - tag_bytes : rest;
    }
    // Some writers leave out the byte that should pad an odd size.
    const bool goes_on = is_alone && stated < rest &&
                         !samples_end_at(offset + stated + stated % 2) &&
                         !samples_end_at(offset + stated);
    if (goes_on || (is_alone && stated > rest && is_size_placeholder(stated))) {
      chunks_.warnings.emplace_back(
          "its header does not give the true size of the data, as after a crash or from a pipe: it "
          "is read to its end");
      return rest;
    }
    if (stated > rest) {
      chunks_.warnings.push_back(
          fmt::format("it is cut short: its data should have {} bytes more", stated - rest));
    }
    return std::min(stated, rest);
  }

  Bytes& bytes_;
  WavChunks chunks_;
  std::optional<int64_t> long_size_bytes_;
  std::optional<double> gps_s_;
  bool is_kiwi_ = false;
};

struct Auxi {
  std::optional<double> center_frequency_hz;
  std::optional<UtcTime> start;
  bool may_be_local_time = false;
};

Auxi read_binary_auxi(std::string_view body) {
  const auto word = [&](size_t index) { return field_at<uint16_t>(body, 2 * index); };
  Auxi auxi;
  auxi.start = parse_utc(fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", word(0), word(1),
                                     word(3), word(4), word(5), word(6), word(7)));
  auxi.may_be_local_time = true;
  if (const auto center_hz = field_at<uint32_t>(body, 32)) auxi.center_frequency_hz = center_hz;
  return auxi;
}

// SDR Console's is XML in UTF-16, and all that matters in it is ASCII.
Auxi read_auxi(const std::string& body) {
  std::string text = body;
  std::erase(text, '\0');
  if (text.find("<?xml") == std::string::npos &&
      text.find("RadioCenterFreq") == std::string::npos) {
    return read_binary_auxi(body);
  }
  Auxi auxi;
  double value = 0;
  if (RE2::PartialMatch(text, R"(\bRadioCenterFreq\s*=\s*["']([\d.]+)["'])", &value)) {
    auxi.center_frequency_hz = value;
  }
  if (RE2::PartialMatch(text, R"(\bUTCSeconds\s*=\s*["']([\d.]+)["'])", &value)) {
    auxi.start = utc_from_unix(value);
  }
  return auxi;
}

std::optional<double> choose_wav_center(const Auxi& auxi, const NameFacts& name,
                                        const RecordingOptions& options,
                                        RecordingDescription& description) {
  constexpr double kMaxAuxiHz = 4294967295;
  const bool name_wins =
      !auxi.center_frequency_hz ||
      (name.center_frequency_hz.value > kMaxAuxiHz && *auxi.center_frequency_hz <= kMaxAuxiHz);
  return name_wins ? center_from_name(name, options, description) : auxi.center_frequency_hz;
}

std::optional<UtcTime> choose_wav_start(const Auxi& auxi, const NameFacts& name,
                                        const RecordingOptions& options,
                                        RecordingDescription& description) {
  const std::optional<UtcTime>& named = name.start.value;
  const bool agree =
      auxi.start && named && std::chrono::abs(*auxi.start - *named) < std::chrono::minutes(5);
  if (agree || (auxi.start && !auxi.may_be_local_time)) return auxi.start;
  if (named || !auxi.start) return start_from_name(name, options, description);
  description.inferred.push_back(fmt::format(
      "start: the auxi chunk's time is taken as UTC, {}, though SDRangel writes local time there",
      format_utc(*auxi.start)));
  return auxi.start;
}

void read_wav_format(std::string_view body, Layout& layout) {
  constexpr int kIntegerTag = 1;
  constexpr int kFloatTag = 3;
  constexpr int kExtensibleTag = 0xFFFE;
  if (body.size() < 16) throw InputError("its fmt chunk is missing or cut short");
  int tag = field_at<uint16_t>(body, 0);
  if (tag == kExtensibleTag) tag = field_at<uint16_t>(body, 24);
  const int channels = field_at<uint16_t>(body, 2);
  const int bits = (field_at<uint16_t>(body, 14) + 7) / 8 * 8;  // 12 bits fill the top of 16.
  if (!(tag == kIntegerTag && bits >= 8 && bits <= 32) &&
      !(tag == kFloatTag && (bits == 32 || bits == 64))) {
    throw InputError(fmt::format(
        "its samples have format tag {} and {} bits; only plain integers and floats can be read",
        tag, bits));
  }
  if (channels == 0 || (channels > 1 && channels % 2 != 0)) {
    throw InputError(fmt::format("its {} channels are not pairs of I and Q", channels));
  }
  using enum SampleType::Number;
  const SampleType::Number integer = bits == 8 ? kUnsigned : kSigned;
  layout.type = {channels > 1, tag == kIntegerTag ? integer : kFloat, bits};
  layout.stride_bytes = channels * bits / 8;
  if (const int stated = field_at<uint16_t>(body, 12); stated > layout.stride_bytes) {
    throw InputError(fmt::format("its header gives {} bytes for {} channels of {} bits", stated,
                                 channels, bits));
  }
  layout.description.channels = (channels + 1) / 2;
  if (channels != 2) {
    layout.description.inferred.emplace_back(channels == 1
                                                 ? "its one channel holds real samples, not I and Q"
                                                 : "its channels are taken as pairs of I and Q");
  }
}

// A KiwiSDR's GPS times show where the network dropped samples, and the true sample rate.
void lay_out_wav_data(const std::vector<WavData>& chunks, std::optional<double> center_hz,
                      Layout& layout) {
  constexpr double kWeekS = 604800;
  const double rate_hz = layout.description.sample_rate_hz;
  layout.segments.push_back({0, center_hz, {}});
  double end_s = 0;
  double timed_s = 0;
  double timed_samples = 0;
  const WavData* last = nullptr;
  for (const WavData& chunk : chunks) {
    if (last != nullptr && last->gps_s && chunk.gps_s) {
      const double elapsed_s = std::remainder(*chunk.gps_s - *last->gps_s, kWeekS);
      const auto samples = static_cast<double>(layout.segments.back().extents.back().samples);
      const double gap_s = elapsed_s - samples / rate_hz;
      if (std::abs(gap_s) < samples / rate_hz / 2) {
        timed_s += elapsed_s;
        timed_samples += samples;
      } else if (gap_s > 0) {
        end_s += gap_s;
        layout.segments.push_back({end_s, center_hz, {}});
      }
    }
    const int64_t samples = chunk.size_bytes / layout.stride_bytes;
    layout.segments.back().extents.push_back(
        {layout.sources.front().get(), chunk.offset, samples, layout.type.size_bytes()});
    end_s += static_cast<double>(samples) / rate_hz;
    last = &chunk;
  }
  if (timed_s > 1) {
    layout.description.inferred.push_back(fmt::format(
        "its GPS times give a sample rate of {:.2f} Hz, which only --sample-rate applies",
        timed_samples / timed_s));
  }
}

}  // namespace

Layout wav_layout(const std::filesystem::path& path, const RecordingOptions& options) {
  Layout layout = single_file_layout(path, "wav");
  Bytes& bytes = *layout.sources.front();
  if (!starts_like_wav(bytes.read_up_to(0, 12))) {
    throw InputError("it is no WAV file: it does not start with RIFF or RF64, then WAVE");
  }
  WavChunks chunks = ChunkWalk(bytes).run();
  RecordingDescription& description = layout.description;
  description.warnings = std::move(chunks.warnings);
  read_wav_format(chunks.format, layout);
  if (chunks.data.empty()) throw InputError("it has no data chunk: it is cut short or damaged");
  settle_sample_rate(layout, field_at<uint32_t>(chunks.format, 4), "sample rate", options);

  const Auxi auxi = read_auxi(chunks.auxi);
  const NameFacts name = facts_in_name(path);
  description.start = choose_wav_start(auxi, name, options, description);
  lay_out_wav_data(chunks.data, choose_wav_center(auxi, name, options, description), layout);
  return layout;
}

bool starts_like_wav(std::string_view first_bytes) {
  const std::string_view magic = first_bytes.substr(0, 4);
  return first_bytes.size() >= 12 && first_bytes.substr(8, 4) == "WAVE" &&
         (magic == "RIFF" || magic == "RF64" || magic == "BW64");
}

}  // namespace chirpgrid::recordings
