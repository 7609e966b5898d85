#include "workunits/overview/overview.h"

#include <algorithm>

#include "workunits/overview/painters.h"

namespace chirpgrid {
namespace {

using overview::View;

// Reading this many takes about a tenth of a second, which nobody minds.
constexpr double kVoltagesAlwaysRead = 1 << 23;
constexpr double kPowersAlwaysRead = 1 << 26;

// A voltage's stream is read in its whole band, and a filterbank only in the view's.
double values_in(const RecordingDescription& recording, const std::vector<View>& views) {
  double values = 0;
  for (const View& view : views) {
    for (const size_t index : view.streams) {
      const Stream& stream = recording.streams[index];
      const Patch shown = overlap_of(overview::patch_of(stream), view.box);
      values += recording.spectra ? shown.area_hz_s() / recording.spectra->channel_hz /
                                        recording.spectra->spectrum_s
                                  : (shown.last_s - shown.first_s) * stream.sample_rate_hz;
    }
  }
  return values;
}

void add_pictures(Recording& recording, const std::vector<View>& views, double values_to_read,
                  bool is_range, v1::RecordingOverview& out) {
  const RecordingDescription& description = recording.description();
  const double share = std::min(values_to_read / values_in(description, views), 1.0);
  for (const View& view : views) {
    overview::Canvas canvas(view.box);
    const overview::Painted painted = description.spectra
                                          ? paint_filterbank(recording, view, share, canvas)
                                          : paint_voltages(recording, view, share, canvas);
    v1::RecordingOverview::Picture picture = canvas.picture();
    v1::OverviewPanel& panel = *picture.mutable_panel();
    if (panel.spectra().empty()) continue;
    panel.set_is_range(is_range);
    panel.set_channel_hz(painted.channel_hz);
    panel.set_read_share(painted.read_share);
    *out.add_pictures() = std::move(picture);
  }
}

bool can_show_whole(const RecordingDescription& recording, double values_to_read) {
  if (!recording.spectra) return true;
  const SpectraShape& shape = *recording.spectra;
  const int64_t fewest = shape.channels * std::min(shape.spectra, overview::kFewestFilterbankRows);
  return static_cast<double>(fewest) <= 4 * values_to_read;
}

}  // namespace

v1::RecordingOverview measure_overview(Recording& recording, const Selection& selection) {
  const RecordingDescription& description = recording.description();
  const std::vector<View> whole = overview::views_of(description.streams, {});
  const std::vector<View> selected = overview::views_of(description.streams, selection);
  const double values = values_in(description, selected);
  const double to_read =
      std::max(values, description.spectra ? kPowersAlwaysRead : kVoltagesAlwaysRead);
  v1::RecordingOverview out;
  if (can_show_whole(description, to_read)) add_pictures(recording, whole, to_read, false, out);
  if (!std::ranges::equal(whole, selected, {}, &View::box, &View::box))
    add_pictures(recording, selected, to_read, true, out);
  return out;
}

}  // namespace chirpgrid
