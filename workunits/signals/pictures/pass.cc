#include "workunits/signals/pictures/pass.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>

#include "workunits/signals/pictures/pass_canvas.h"
#include "workunits/signals/pictures/pass_track.h"

namespace chirpgrid {
namespace {

// What moves by less is a line, which one unit shows well enough.
constexpr double kLeastSweepBins = 24;
constexpr double kPassMarginShare = 0.05;  // Of its length, before and after it.
// Of time by bandwidth, which counts samples. It is 20 minutes of 40 kHz, and takes some seconds.
constexpr double kMostPassArea = 48e6;

struct PassPicture {
  DrawnSignal signal;
  std::set<UnitId> units;
  PassCanvas canvas;
};

TimeSpan span_of_frame(const UnitFrame& frame) {
  return {frame.start_s, frame.start_s + frame.duration_s};
}

WaterfallView box_of_track(const Cutout& course, TimeSpan span) {
  const auto [low, high] =
      std::ranges::minmax(track_through(course, span), {}, &Tangent::frequency_hz);
  return {span, low.frequency_hz - course.half_width_hz, high.frequency_hz + course.half_width_hz};
}

bool frame_meets(const UnitFrame& frame, const WaterfallView& box) {
  return span_of_frame(frame).shared_with(box.span).length_s() > 0 && frame.low_hz < box.right_hz &&
         frame.high_hz > box.left_hz;
}

bool needs_pass(const Cutout& course, TimeSpan span, const v1::SignalPlots::Waterfall& own) {
  const Signal& signal = course.signal;
  const WaterfallView box = box_of_track(course, span);
  const double line_hz = std::max(signal.resolution_hz, course.half_width_hz / 8);
  if (box.right_hz - box.left_hz - 2 * course.half_width_hz < kLeastSweepBins * line_hz)
    return false;
  const double shown_s = span.shared_with({own.top_s(), own.bottom_s()}).length_s();
  if (shown_s < (1 - kPassMarginShare) * span.length_s()) return true;
  const auto leaves_line = [&](const Tangent& at) {
    const double straight_hz =
        signal.frequency_hz + signal.drift_hz_per_s * (at.time_s - signal.time_s);
    return std::abs(at.frequency_hz - straight_hz) >
           std::max(3 * line_hz, (own.right_hz() - own.left_hz()) / 50);
  };
  return own.track().x_size() <= 2 && std::ranges::any_of(course.track, leaves_line);
}

// The units on the track come first, from the signal's strongest moment outward, and then those
// beside it. A pass that is too long to read is cut short.
std::vector<UnitFrame> frames_for(const Cutout& course, const WaterfallView& view,
                                  const std::vector<ScanUnit>& units) {
  std::multimap<std::pair<bool, double>, UnitFrame> ranked;
  for (const ScanUnit& unit : units) {
    if (!unit.is_measured || !frame_meets(unit.frame, view)) continue;
    const TimeSpan span = span_of_frame(unit.frame).shared_with(view.span);
    ranked.emplace(std::pair(!frame_meets(unit.frame, box_of_track(course, span)),
                             std::abs(span.middle_s() - course.signal.time_s)),
                   unit.frame);
  }
  std::vector<UnitFrame> frames;
  double area = 0;
  for (const auto& [rank, frame] : ranked) {
    if (area > kMostPassArea) break;
    area += frame.duration_s * (frame.high_hz - frame.low_hz);
    frames.push_back(frame);
  }
  return frames;
}

// With room around the track, as far as the units reach.
WaterfallView view_of_pass(const Cutout& course, TimeSpan span, const WaterfallView& reach) {
  const double margin_s = kPassMarginShare * span.length_s();
  const WaterfallView box = box_of_track(course, span.shared_with(reach.span));
  const double margin_hz = 0.2 * (box.right_hz - box.left_hz);
  return {reach.span.shared_with({span.first_s - margin_s, span.last_s + margin_s}),
          std::max(box.left_hz - margin_hz, reach.left_hz),
          std::min(box.right_hz + margin_hz, reach.right_hz)};
}

std::optional<PassPicture> plan_pass(const DrawnSignal& signal, const Cutout& course, TimeSpan span,
                                     const std::vector<ScanUnit>& units) {
  constexpr double kFar = std::numeric_limits<double>::infinity();
  const WaterfallView wanted = view_of_pass(course, span, {{-kFar, kFar}, -kFar, kFar});
  WaterfallView reach{{kFar, -kFar}, kFar, -kFar};
  std::set<UnitId> ids;
  for (const UnitFrame& frame : frames_for(course, wanted, units)) {
    ids.insert(frame.unit);
    reach = {{std::min(reach.span.first_s, frame.start_s),
              std::max(reach.span.last_s, span_of_frame(frame).last_s)},
             std::min(reach.left_hz, frame.low_hz),
             std::max(reach.right_hz, frame.high_hz)};
  }
  if (span.shared_with(reach.span).length_s() <= 0) return std::nullopt;
  return PassPicture{signal, std::move(ids), PassCanvas(course, view_of_pass(course, span, reach))};
}

std::vector<PassPicture> plan_passes(Catalogue& catalogue, ScanArchive& archive,
                                     RecordingId recording,
                                     const std::vector<DrawnSignal>& signals) {
  std::optional<std::vector<ScanUnit>> units;
  std::vector<PassPicture> passes;
  for (const DrawnSignal& signal : signals) {
    PassTrack track = pass_track_of(catalogue, *signal.row);
    if (track.tangents.size() < 2) continue;
    Cutout course;
    course.signal = signal.row->signal;
    course.half_width_hz = track.half_width_hz;
    course.track = std::move(track.tangents);
    if (!needs_pass(course, track.span, signal.pictures->plots.waterfall())) continue;
    if (!units) units = archive.units_of(recording);
    if (auto pass = plan_pass(signal, course, track.span, *units))
      passes.push_back(*std::move(pass));
  }
  return passes;
}

void paint_passes(ScanArchive& archive, RecordingId recording, std::vector<PassPicture>& passes) {
  std::set<UnitId> wanted;
  for (const PassPicture& pass : passes) wanted.insert(pass.units.begin(), pass.units.end());
  if (wanted.empty()) return;
  archive.read_units(
      recording, {wanted.begin(), wanted.end()}, true, [&](const UnitSamples& source) {
        for (PassPicture& pass : passes) {
          const bool is_its_polarisation =
              holds_spectra(source.unit.settings) ||
              pass.signal.row->polarisation.value_or(source.polarisation) == source.polarisation;
          if (is_its_polarisation && pass.units.contains(source.unit.frame.unit))
            pass.canvas.paint(source);
        }
      });
}

}  // namespace

void show_whole_passes(Catalogue& catalogue, ScanArchive& archive,
                       std::span<const DrawnSignal> signals) {
  std::map<RecordingId, std::vector<DrawnSignal>> by_recording;
  for (const DrawnSignal& one : signals) {
    const Signal& signal = one.row->signal;
    if (one.row->recording_id && !one.pictures->png.empty() &&
        signal.type != v1::Detection::AUTOCORRELATION &&
        signal.high_hz - signal.low_hz >= kLeastSweepBins * signal.resolution_hz) {
      by_recording[*one.row->recording_id].push_back(one);
    }
  }
  for (const auto& [recording, its_signals] : by_recording) {
    std::vector<PassPicture> passes = plan_passes(catalogue, archive, recording, its_signals);
    paint_passes(archive, recording, passes);
    for (const PassPicture& pass : passes) {
      SignalPictures whole = pass.canvas.finish();
      if (whole.png.empty()) continue;
      pass.signal.pictures->png = std::move(whole.png);
      *pass.signal.pictures->plots.mutable_waterfall() = whole.plots.waterfall();
    }
  }
}

}  // namespace chirpgrid
