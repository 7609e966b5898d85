#include "pages/signal_cards.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "common/utc.h"
#include "pages/charts.h"
#include "pages/signal_text.h"

namespace chirpgrid::pages {
namespace {

using Curve = v1::SignalPlots::Curve;

constexpr double kGuideOffsetShare = 0.04;

double highest_of(const Curve& curve) {
  return curve.y().empty() ? 0 : *std::ranges::max_element(curve.y());
}

double lowest_of(const Curve& curve) {
  return curve.y().empty() ? 0 : *std::ranges::min_element(curve.y());
}

// A filterbank's noise is so even that a clear tone may add only a few percent.
Axis power_axis(double least, double most, std::string title) {
  if (!(least > most / 2)) return axis_from_zero(most, std::move(title));
  const double margin = (most - least) / 10;
  return number_axis(least - margin, most + margin, std::move(title));
}

Axis axis_along(const Curve& curve, std::string title) {
  if (curve.x().empty()) return {};
  return number_axis(curve.x(0), curve.x(curve.x_size() - 1), std::move(title));
}

void add_curve(Chart& chart, const Curve& curve, std::string_view style) {
  const auto points = static_cast<size_t>(curve.x_size());
  chart.add_line({curve.x().data(), points}, {curve.y().data(), points}, style);
}

Html drawn_waterfall_card(const v1::SiteSignal& signal, const v1::SignalPlots::Waterfall& waterfall,
                          const Links& links) {
  const double left_hz = waterfall.left_hz() - signal.frequency_hz();
  const double width_hz = waterfall.right_hz() - waterfall.left_hz();
  Chart chart(number_axis(left_hz, left_hz + width_hz,
                          fmt::format("Hz from {} Hz", signal_frequency_text(signal))),
              number_axis(waterfall.bottom_s(), waterfall.top_s(), "Time (s)"));
  chart.add_backdrop(links.signal_waterfall(signal.id()));
  // A line on the signal would hide it, so there is one on each side.
  for (const double offset : {-kGuideOffsetShare, kGuideOffsetShare}) {
    std::vector<double> hertz;
    std::vector<double> seconds;
    for (int i = 0; i < waterfall.track().x_size(); ++i) {
      hertz.push_back(left_hz + (waterfall.track().x(i) + offset) * width_hz);
      seconds.push_back(std::lerp(waterfall.top_s(), waterfall.bottom_s(), waterfall.track().y(i)));
    }
    chart.add_line(hertz, seconds, "guide");
  }
  return card("Waterfall",
              chart.draw("Power by frequency and time, with the signal's drift line", "waterfall") +
                  note(fmt::format("Darkest is {:.2g} dB over the noise, and "
                                   "brightest {:.3g} dB. The signal runs between the dashes.",
                                   waterfall.darkest_db(), waterfall.brightest_db())),
              Html(R"(<label class="check"><input type="checkbox" class="guides" checked> )"
                   "Drift line</label>"));
}

// Both have one scale, so that the gain shows.
Html spectrum_cards(const v1::SignalPlots::Spectra& spectra) {
  const double most = std::max(highest_of(spectra.before()), highest_of(spectra.after()));
  const double least = std::min(lowest_of(spectra.before()), lowest_of(spectra.after()));
  const auto spectrum = [&](std::string_view title, const Curve& curve, std::string_view style) {
    Chart chart(axis_along(curve, fmt::format("Hz from {} Hz", grouped(spectra.center_hz(), 2))),
                power_axis(least, most, "Power over the noise"));
    add_curve(chart, curve, style);
    return card(title, chart.draw(title),
                note(fmt::format("Peak {}, from {} to {} s", amount_text(highest_of(curve)),
                                 grouped(spectra.first_s(), 1), grouped(spectra.last_s(), 1))));
  };
  return side_by_side(spectrum("Spectrum as recorded", spectra.before(), "faint"),
                      spectrum("Spectrum de-chirped", spectra.after(), "measured"));
}

Html shape_card(const v1::SignalPlots::Shape& shape) {
  const double most = std::max(highest_of(shape.measured()), highest_of(shape.fitted()));
  Chart chart(axis_along(shape.measured(), shape.x_label()), axis_from_zero(most, shape.y_label()));
  add_curve(chart, shape.measured(), "measured");
  if (shape.fitted().x().empty()) return card(shape.title(), chart.draw(shape.title()));
  add_curve(chart, shape.fitted(), "fitted");
  return card(shape.title(), chart.draw(shape.title()),
              Html(R"(<ul class="legend"><li class="measured">measured</li>)"
                   R"(<li class="fitted">fitted</li></ul>)"));
}

Html seconds_if_any(double seconds) { return seconds > 0 ? Html("{:.4g} s", seconds) : Html(); }

Html barycentric_figures(const v1::SiteSignal& signal) {
  if (!signal.has_barycentric_frequency_hz()) return {};
  return Html("{} Hz, {}&nbsp;Hz/s", grouped(signal.barycentric_frequency_hz(), 2),
              signed_text(signal.barycentric_drift_hz_per_s(), 3));
}

Html mirrored_link(const v1::SiteSignal& signal, const Links& links) {
  if (!signal.has_image_of_id()) return {};
  return link_to(links.signal(signal.image_of_id()),
                 fmt::format("Signal {}", signal.image_of_id()));
}

Html off_target_link(const v1::SiteSignal& signal, const Links& links) {
  if (!signal.has_off_target_recording_id()) return {};
  const uint64_t id = signal.off_target_recording_id();
  return link_to(links.recording(id), fmt::format("Recording {}", id));
}

}  // namespace

std::string signal_title(const v1::SiteSignal& signal) {
  std::string title = fmt::format("{} at {}", signal.type(), frequency_text(signal.frequency_hz()));
  title.front() = static_cast<char>(std::toupper(title.front()));
  return title;
}

Html signal_tiles(const v1::SiteSignal& signal) {
  return tiles({{signal.frequency_is_offset() ? "Offset from centre" : "Frequency",
                 signal_frequency_text(signal) + " Hz",
                 fmt::format("± {:.2g} Hz, {}", signal.frequency_error_hz(), signal.frame())},
                {"Drift", signed_text(signal.drift_hz_per_s(), 3) + " Hz/s",
                 fmt::format("± {:.2g} Hz/s", signal.drift_error_hz_per_s())},
                {"Power", amount_text(signal.power()), "on the scale of one bin's noise"},
                {"Noise chance", chance_text(signal.noise_chance()), "that noise alone made it"}});
}

Html signal_facts(const v1::SiteSignal& signal, const Links& links) {
  const Html position = signal.has_right_ascension_hours() && signal.has_declination_degrees()
                            ? Html("RA {:.4f} h, Dec {}°", signal.right_ascension_hours(),
                                   signed_text(signal.declination_degrees(), 3))
                            : Html();
  const Html moment =
      signal.has_start_unix_s()
          ? as_text(utc_text(signal.start_unix_s() + signal.time_s(), "%-d %b %Y, %T"))
          : Html();
  const Html strength =
      signal.has_cn0_db_hz() ? Html("{} dB-Hz", grouped(signal.cn0_db_hz(), 1)) : Html();
  const Html earth_drift = signal.has_earth_drift_hz_per_s()
                               ? Html("{} Hz/s", signed_text(signal.earth_drift_hz_per_s(), 4))
                               : Html();
  const Html polarisation = signal.has_polarisation() ? Html("{}", signal.polarisation()) : Html();
  const Html project = signal.project().empty()
                           ? Html()
                           : link_to(links.project(signal.project()), signal.project());
  const Html remark =
      signal.has_note() ? Html(R"(<p class="remark">{}</p>)", as_text(signal.note())) : Html();
  return card(
      "Details",
      remark +
          fact_list({{"Label", label_badge(signal)},
                     {"Likely interference", flag_badges(signal)},
                     {"Image of", mirrored_link(signal, links)},
                     {"Off-target in", off_target_link(signal, links)},
                     {"C/N0", strength},
                     {"Barycentric", barycentric_figures(signal)},
                     {"Earth's drift", earth_drift},
                     {"Polarisation", polarisation},
                     {"Strongest at", Html("{} s", grouped(signal.time_s(), 2))},
                     {"Seen from", Html("{} to {} s", grouped(signal.first_s(), 1),
                                        grouped(signal.last_s(), 1))},
                     {"Date", moment},
                     {"Period", seconds_if_any(signal.period_s())},
                     {"Delay", seconds_if_any(signal.delay_s())},
                     {"Resolution", Html("{} Hz", amount_text(signal.resolution_hz()))},
                     {"Detections", as_text(grouped(signal.detections()))},
                     {"Source", Html("{}", signal.source())},
                     {"Position", position},
                     {"Cadence", signal.has_cadence()
                                     ? link_to(links.cadence(signal.cadence()), signal.cadence())
                                     : Html()},
                     {"Recording", recording_link(signal, links)},
                     {"Unit", as_text(signal.unit())},
                     {"Project", project}}),
      json_link(links.signal_json(signal.id())));
}

Html waterfall_card(const v1::SiteSignal& signal, const v1::SignalPlots& plots,
                    const Links& links) {
  if (plots.has_waterfall()) return drawn_waterfall_card(signal, plots.waterfall(), links);
  return card("Waterfall", empty_state("No picture", as_text(plots.why_missing())));
}

Html curve_cards(const v1::SignalPlots& plots) {
  return (plots.has_spectra() ? spectrum_cards(plots.spectra()) : Html()) +
         (plots.has_shape() ? shape_card(plots.shape()) : Html());
}

}  // namespace chirpgrid::pages
