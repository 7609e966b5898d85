#include "workunits/recordings/vdif/vdif_timing.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "workunits/input_error.h"

namespace chirpgrid::recordings {
namespace {

struct FrameNumbers {
  int64_t needed = 0;  // The highest, plus one.
  bool wrap = false;   // A new second begins, so that `needed` are the frames in a second.
};

// A damaged number stands alone, so those that a neighbour bears out go first.
FrameNumbers frame_numbers_of(const std::vector<VdifThread>& threads) {
  FrameNumbers numbers;
  int64_t needed_by_any = 0;
  for (const VdifThread& thread : threads) {
    for (size_t i = 0; i < thread.runs.size(); ++i) {
      const VdifRun& run = thread.runs[i];
      const int64_t next = i + 1 < thread.runs.size() ? thread.runs[i + 1].first : -1;
      const bool ends_second = next / kVdifFrameNumbers == run.first / kVdifFrameNumbers + 1;
      const int64_t needed = run.first % kVdifFrameNumbers + run.frames;
      needed_by_any = std::max(needed_by_any, needed);
      if (run.frames > 1 || next == run.end() || ends_second)
        numbers.needed = std::max(numbers.needed, needed);
      numbers.wrap |= ends_second && next % kVdifFrameNumbers < std::min<int64_t>(needed, 8);
    }
  }
  if (numbers.needed == 0) numbers.needed = needed_by_any;
  return numbers;
}

// EDVs 1 and 3 give the rate that complex samples of the band would have.
std::optional<double> rate_in_header_hz(const VdifHeader& header) {
  if ((header.edv() != 1 && header.edv() != 3) || header.field(4, 0, 23) == 0) return std::nullopt;
  return header.field(4, 0, 23) * (header.field(4, 23, 1) != 0 ? 1e6 : 1e3) *
         (header.is_complex() ? 1 : 2);
}

int64_t settle_frames_per_second(const std::vector<VdifThread>& threads,
                                 const RecordingOptions& options, Layout& layout) {
  const FrameNumbers numbers = frame_numbers_of(threads);
  const auto needed = static_cast<double>(numbers.needed);
  const auto per_frame = static_cast<double>(threads.front().header.samples_in_frame());
  std::optional<double> stated_hz = rate_in_header_hz(threads.front().header);
  // Some writers put the rate of real samples in the header, which then seems twice what it is.
  const bool is_belied = stated_hz && (*stated_hz < needed * per_frame ||
                                       (numbers.wrap && *stated_hz == 2 * needed * per_frame));
  if (is_belied) {
    layout.description.warnings.push_back(
        fmt::format("its header's rate of {} Hz does not fit its frames' numbers", *stated_hz));
    stated_hz.reset();
  }
  if (!stated_hz && numbers.wrap) {
    stated_hz = needed * per_frame;
    layout.description.inferred.push_back(
        fmt::format("sample rate: {} Hz, from its {} frames a second", *stated_hz, needed));
  }
  settle_sample_rate(layout, stated_hz, "sample rate, and too few frames to count a second's",
                     options);
  // A rate that gives no whole number of frames corrects a clock, and the frames stay as they are.
  const double frames = layout.description.sample_rate_hz / per_frame;
  if (stated_hz && (frames != std::round(frames) || frames < needed))
    return std::llround(*stated_hz / per_frame);
  if (std::round(frames) < needed) {
    throw InputError(fmt::format("its frames' numbers need a --sample-rate of at least {} Hz",
                                 needed * per_frame));
  }
  return std::llround(frames);
}

void put_in_order(std::vector<VdifRun>& runs, int64_t frames_per_second) {
  std::erase_if(runs, [&](const VdifRun& run) {
    return run.first % kVdifFrameNumbers + run.frames > frames_per_second;
  });
  for (VdifRun& run : runs)
    run.first = run.first / kVdifFrameNumbers * frames_per_second + run.first % kVdifFrameNumbers;
  std::ranges::stable_sort(runs, {}, &VdifRun::first);
  int64_t end = 0;
  for (VdifRun& run : runs) {
    const auto repeated = static_cast<int32_t>(std::clamp<int64_t>(end - run.first, 0, run.frames));
    end = std::max(end, run.end());
    run = {run.first + repeated, run.offset + int64_t{repeated} * run.step_bytes,
           run.frames - repeated, run.step_bytes};
  }
  std::erase_if(runs, [](const VdifRun& run) { return run.frames == 0; });
}

// The times at which any thread has a frame.
std::vector<SampleRange> covered_frames(const std::vector<VdifThread>& threads) {
  std::vector<SampleRange> ranges;
  for (const VdifThread& thread : threads) {
    for (const VdifRun& run : thread.runs) ranges.push_back({run.first, run.frames});
    join_ranges(ranges);
  }
  return ranges;
}

// Lost frames are filled in, so that phase and time carry on. A segment ends at a loss of over ten
// seconds, or one that would make it mostly filling.
std::vector<std::vector<SampleRange>> group_in_segments(const std::vector<SampleRange>& covered,
                                                        int64_t frames_per_second) {
  constexpr int64_t kAlwaysFilledFrames = 64;
  std::vector<std::vector<SampleRange>> groups;
  int64_t surplus = 0;
  int64_t total = 0;
  for (const SampleRange& range : covered) {
    const int64_t gap = groups.empty() ? 0 : range.first - groups.back().back().end();
    surplus += range.count - gap;
    total += range.count;
    if (groups.empty() || gap > 10 * frames_per_second ||
        (gap > kAlwaysFilledFrames && surplus < 0)) {
      groups.emplace_back();
      surplus = range.count;
    }
    groups.back().push_back(range);
  }
  // One frame far from all others has a damaged time.
  const auto is_lone = [](const auto& group) { return group.size() == 1 && group[0].count == 1; };
  if (total > 2 * std::ranges::count_if(groups, is_lone)) std::erase_if(groups, is_lone);
  return groups;
}

int64_t frames_within(const std::vector<VdifRun>& runs, int64_t first, int64_t end) {
  int64_t frames = 0;
  for (auto run = std::ranges::lower_bound(runs, first, {}, &VdifRun::first);
       run != runs.end() && run->first < end; ++run) {
    frames += run->frames;
  }
  return frames;
}

}  // namespace

void lay_out_vdif_times(std::vector<VdifThread>& threads, const RecordingOptions& options,
                        Layout& layout) {
  const int64_t frames_per_second = settle_frames_per_second(threads, options, layout);
  for (VdifThread& thread : threads) put_in_order(thread.runs, frames_per_second);
  const auto groups = group_in_segments(covered_frames(threads), frames_per_second);
  const int64_t origin = groups.front().front().first;
  const int64_t per_frame = threads.front().header.samples_in_frame();
  const double frame_s = static_cast<double>(per_frame) / layout.description.sample_rate_hz;
  layout.description.start = vdif_utc(origin / frames_per_second,
                                      static_cast<double>(origin % frames_per_second) * frame_s);
  int64_t missing = 0;
  for (const std::vector<SampleRange>& group : groups) {
    Segment segment{static_cast<double>(group.front().first - origin) * frame_s, std::nullopt, {}};
    int64_t end = group.front().first;
    for (const SampleRange& range : group) {
      if (range.first > end)
        segment.extents.push_back({nullptr, 0, (range.first - end) * per_frame});
      segment.extents.push_back({layout.sources.front().get(), (range.first - origin) * per_frame,
                                 range.count * per_frame});
      end = range.end();
    }
    for (const VdifThread& thread : threads)
      missing += end - group.front().first - frames_within(thread.runs, group.front().first, end);
    layout.segments.push_back(std::move(segment));
  }
  if (missing > 0) {
    layout.description.warnings.push_back(
        fmt::format("frames that are lost, invalid or damaged, and so masked: {}", missing));
  }
  for (VdifThread& thread : threads) {
    for (VdifRun& run : thread.runs) run.first -= origin;
  }
}

}  // namespace chirpgrid::recordings
