#include "workunits/recordings/vdif/vdif_frames.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <limits>

#include "workunits/input_error.h"
#include "workunits/recordings/formats.h"

namespace chirpgrid::recordings {
namespace {

constexpr int64_t kVdifHeaderBytes = 32;
constexpr int64_t kVdifWindowBytes = 1 << 18;
constexpr int64_t kMaxVdifRuns = 1 << 24;
constexpr int64_t kUnixSecondOf2000 = 946'684'800;
// The epochs that a leap second came just before.
constexpr std::array kEpochsAfterLeaps{12, 18, 25, 31, 34};

int64_t second_of_epoch(int epoch) {
  using namespace std::chrono;
  const sys_seconds start =
      sys_days(year(2000 + epoch / 2) / (epoch % 2 == 0 ? January : July) / 1);
  return start.time_since_epoch().count() - kUnixSecondOf2000 +
         std::ranges::count_if(kEpochsAfterLeaps, [&](int after) { return after <= epoch; });
}

class VdifHeaderReader {
 public:
  explicit VdifHeaderReader(Bytes& bytes) : bytes_(bytes) {}

  // It reads ahead if the next header that will be asked for is near.
  VdifHeader at(int64_t offset, int64_t step_bytes) {
    const int64_t end = std::min(offset + kVdifHeaderBytes, bytes_.size());
    if (offset < window_offset_ || end > window_offset_ + std::ssize(window_)) {
      window_ = bytes_.read_up_to(offset, step_bytes < 4096 ? kVdifWindowBytes : kVdifHeaderBytes);
      window_offset_ = offset;
    }
    return VdifHeader(std::string_view(window_).substr(offset - window_offset_));
  }

  // Where the next header like `model` starts, or else the end of the file.
  int64_t find(const VdifHeader& model, int64_t offset) {
    // Only a place with the right lowest byte of the length need be looked at.
    const auto length_byte = static_cast<char>(model.field(2, 0, 8));
    while (offset < bytes_.size() && !at(offset, 1).is_like(model)) {
      const size_t found =
          std::min(window_.find(length_byte, offset - window_offset_ + 9), window_.size());
      offset = std::max(offset + 1, window_offset_ + static_cast<int64_t>(found) - 8);
    }
    return offset;
  }

 private:
  Bytes& bytes_;
  int64_t window_offset_ = 0;
  std::string window_;
};

bool could_start_frame(const VdifHeader& header) {
  return header.field(1, 30, 2) == 0 && header.frame_bytes() > header.header_bytes();
}

// The first header that another like it follows, or that has the file to itself.
VdifHeader model_header(Bytes& bytes) {
  VdifHeaderReader headers(bytes);
  for (int64_t offset = 0; offset < std::min(bytes.size(), kVdifWindowBytes); ++offset) {
    const VdifHeader header = headers.at(offset, 1);
    const int64_t next = offset + header.frame_bytes();
    if (!could_start_frame(header) || header.is_invalid() || next > bytes.size()) continue;
    if (offset == 0 && next + header.header_bytes() > bytes.size()) return header;
    const VdifHeader second(bytes.read_up_to(next, kVdifHeaderBytes));
    const bool moves_on = second.thread() != header.thread() ||
                          second.frame_number() != header.frame_number() ||
                          second.second() != header.second();
    if (second.is_like(header) && moves_on) return header;
  }
  // A recorder may start with a long stretch of invalid frames.
  if (has_vdif_frames(bytes)) return headers.at(0, 1);
  throw InputError("it has no VDIF frames at its start: it is damaged, cut short, or not VDIF");
}

// Says whether that took a new run.
bool add_frame(const VdifHeader& header, int64_t offset, VdifThread& thread) {
  if (thread.frames++ == 0) thread.header = header;
  const int64_t time = header.second() * kVdifFrameNumbers + header.frame_number();
  if (!thread.runs.empty() && thread.runs.back().end() == time) {
    VdifRun& run = thread.runs.back();
    if (run.frames == 1 && offset - run.offset <= std::numeric_limits<int32_t>::max())
      run.step_bytes = static_cast<int32_t>(offset - run.offset);
    if (offset == run.offset + int64_t{run.frames} * run.step_bytes) {
      ++run.frames;
      return false;
    }
  }
  thread.runs.push_back({time, offset, 1, 0});
  return true;
}

}  // namespace

VdifHeader::VdifHeader(std::string_view bytes) {
  bytes.copy(reinterpret_cast<char*>(words_.data()), sizeof words_);
}

int64_t VdifHeader::second() const { return second_of_epoch(field(1, 24, 6)) + field(0, 0, 30); }

bool VdifHeader::is_like(const VdifHeader& other) const {
  constexpr uint32_t kAllButThread = 0xfc00ffff;
  return words_[2] == other.words_[2] && ((words_[3] ^ other.words_[3]) & kAllButThread) == 0 &&
         header_bytes() == other.header_bytes() && field(1, 30, 2) == 0;
}

std::optional<UtcTime> vdif_utc(int64_t second, double more_s) {
  const int64_t leaps = std::ranges::count_if(
      kEpochsAfterLeaps, [&](int epoch) { return second_of_epoch(epoch) <= second; });
  return utc_from_unix(static_cast<double>(kUnixSecondOf2000 + second - leaps), more_s);
}

// VDIF has no signature. But each frame's header gives the frame's length, and the next header is
// the same apart from its time and thread.
bool has_vdif_frames(Bytes& bytes) {
  constexpr int64_t kLegacyBytes = 16;
  constexpr int64_t kEnoughFrames = 8;
  const std::string start = bytes.read_up_to(0, kLegacyBytes);
  const VdifHeader first(start);
  const int64_t frame_bytes = first.frame_bytes();
  if (frame_bytes < 64 || !could_start_frame(first)) return false;
  const int64_t frames = std::min((bytes.size() - kLegacyBytes) / frame_bytes + 1, kEnoughFrames);
  bool moves_on = false;
  for (int64_t frame = 1; frame < frames; ++frame) {
    const std::string next = bytes.read_up_to(frame * frame_bytes, kLegacyBytes);
    const VdifHeader header(next);
    if (!header.is_like(first) || std::abs(header.second() - first.second()) > frame) return false;
    moves_on = moves_on || next != start;
  }
  return moves_on && (frames > 3 || bytes.size() % frame_bytes == 0);
}

std::map<int, VdifThread> read_vdif_threads(Bytes& bytes, std::vector<std::string>& warnings) {
  const VdifHeader model = model_header(bytes);
  const int64_t frame_bytes = model.frame_bytes();
  VdifHeaderReader headers(bytes);
  std::map<int, VdifThread> threads;
  int64_t runs = 0;
  int64_t invalid_frames = 0;
  int64_t offset = headers.find(model, 0);
  int64_t damaged_bytes = offset;
  for (int64_t next = 0; offset + frame_bytes <= bytes.size(); offset = next) {
    const VdifHeader header = headers.at(offset, frame_bytes);
    next = offset + frame_bytes;
    if (next + kVdifHeaderBytes <= bytes.size() && !headers.at(next, frame_bytes).is_like(model))
      next = headers.find(model, offset + 1);
    // If the next header is out of step, bytes are missing or added, perhaps within this frame.
    const bool is_whole = next == bytes.size() || (next - offset) % frame_bytes == 0;
    damaged_bytes += next - offset - (is_whole ? frame_bytes : 0);
    invalid_frames += header.is_invalid() ? 1 : 0;
    if (!is_whole || header.is_invalid()) continue;
    if (add_frame(header, offset, threads[header.thread()]) && ++runs > kMaxVdifRuns) {
      throw InputError(
          fmt::format("its frames break their order over {} times, which is the limit: split it",
                      kMaxVdifRuns));
    }
  }
  if (threads.empty()) throw InputError("none of its VDIF frames is whole and valid");
  if (invalid_frames > 0)
    warnings.push_back(fmt::format("frames marked invalid: {}", invalid_frames));
  if (damaged_bytes > 0)
    warnings.push_back(fmt::format("it is damaged: {} bytes are in no whole frame", damaged_bytes));
  if (offset < bytes.size()) warnings.emplace_back("it ends within a frame: it is cut short");
  return threads;
}

}  // namespace chirpgrid::recordings
