#include "pages/overview_cards.h"

#include <algorithm>
#include <cmath>

#include "pages/frequency_scale.h"
#include "pages/signal_text.h"

namespace chirpgrid::pages {
namespace {

constexpr size_t kMostMarked = 200;
constexpr double kLowestSpectrumDb = -40;  // A dead channel must not flatten the rest.

// Places in a panel, as percentages from its top left.
class PanelFrame {
 public:
  explicit PanelFrame(const v1::OverviewPanel& panel) : panel_(panel) {}

  [[nodiscard]] double x(double hz) const {
    return 100 * (hz - panel_.low_hz()) / (panel_.high_hz() - panel_.low_hz());
  }
  [[nodiscard]] double y(double time_s) const {
    return 100 * (time_s - panel_.first_s()) / (panel_.last_s() - panel_.first_s());
  }
  [[nodiscard]] bool holds(const v1::SiteSignal& signal) const {
    return std::abs(x(signal.frequency_hz()) - 50) <= 50.1 &&
           std::abs(y(signal.time_s()) - 50) <= 50.1;
  }

  // The part of the range that is in the panel. In a spectrum it is a bar from the bottom, as tall
  // as its share of the time.
  [[nodiscard]] Html rectangle(const v1::SiteSearch::Range& range, std::string_view style,
                               std::string_view what, bool in_spectrum) const {
    const double left = std::max(x(range.low_hz()), 0.0);
    const double right = std::min(x(range.high_hz()), 100.0);
    const double top = std::max(y(range.first_s()), 0.0);
    const double bottom = std::min(y(range.last_s()), 100.0);
    if (right <= left || bottom <= top) return {};
    const double height = std::max(bottom - top, in_spectrum ? 3 : 0.01);
    return Html(R"(<rect class="{}" x="{:.3f}%" y="{:.2f}%" width="{:.3f}%" height="{:.2f}%">)"
                "<title>{}: {}, {} to {} s</title></rect>",
                style, left, in_spectrum ? 100 - height : top, std::max(right - left, 0.01), height,
                what, band_text(range.low_hz(), range.high_hz()), grouped(range.first_s(), 1),
                grouped(range.last_s(), 1));
  }

 private:
  const v1::OverviewPanel& panel_;
};

Html linked_mark(const v1::SiteSignal& signal, const Html& shapes, const Links& links) {
  const std::string url = links.signal(signal.id());
  const Html hint("<title>Signal {}: {} at {} Hz, {} Hz/s, power {}</title>", signal.id(),
                  signal.type(), signal_frequency_text(signal),
                  signed_text(signal.drift_hz_per_s(), 3), amount_text(signal.power()));
  const Html mark(R"(<g class="found{}">{}{}</g>)", signal.flags().empty() ? "" : " doubtful", hint,
                  shapes);
  // The keyboard reaches the same links in the table.
  return url.empty() ? mark : Html(R"(<a href="{}" tabindex="-1">{}</a>)", url, mark);
}

Html colour_key(const v1::OverviewPanel& panel) {
  const auto& scale = panel.scale_db();
  if (scale.size() < 2) return {};
  const int decimals =
      std::clamp(static_cast<int>(std::ceil(-std::log10(scale[1] - scale[0]) + 0.3)), 0, 4);
  Html steps;
  for (const double db : scale) steps += Html("<span>{}</span>", signed_text(db, decimals));
  return Html(R"(<div class="colour-key"><p>{}</p> dB</div>)", steps);
}

// Only its labels count, so those of a short stretch late in a recording may start from near 0.
Axis time_axis(const v1::OverviewPanel& panel) {
  if (panel.first_s() < 100 * (panel.last_s() - panel.first_s()))
    return number_axis(panel.last_s(), panel.first_s(), "Time (s)");
  const double origin_s = std::floor(panel.first_s());
  return number_axis(panel.last_s() - origin_s, panel.first_s() - origin_s,
                     fmt::format("Seconds after {} s", grouped(origin_s)));
}

Axis decibel_axis(const v1::OverviewPanel& panel) {
  double least = 0;
  double most = 0;
  for (const v1::OverviewPanel::Spectrum& spectrum : panel.spectra()) {
    for (const double db : spectrum.mean_db()) least = std::min(least, db);
    for (const double db : spectrum.peak_db()) most = std::max(most, db);
  }
  least = std::max(least, kLowestSpectrumDb);
  const double range = std::max(most - least, 1e-3);
  return number_axis(least - 0.04 * range, most + 0.14 * range, "Mean power (dB over the median)");
}

class PanelCard {
 public:
  PanelCard(const v1::RecordingReport& report, int index, const std::set<uint64_t>& numbered,
            const Links& links)
      : report_(report),
        index_(index),
        panel_(report.panels(index)),
        frame_(panel_),
        frequency_(
            band_axis(panel_.low_hz(), panel_.high_hz(), report.recording().frequency_is_offset())),
        numbered_(numbered),
        links_(links) {
    for (const v1::SiteSignal& signal : report.signals()) {
      if (frame_.holds(signal) && (marked_.size() < kMostMarked || numbered.contains(signal.id())))
        marked_.push_back(&signal);
    }
    // What has a number comes last, and so lies on top.
    std::ranges::reverse(marked_);
    std::stable_partition(marked_.begin(), marked_.end(),
                          [&](auto* one) { return !numbered.contains(one->id()); });
  }

  [[nodiscard]] Html draw() const {
    return card(title(), waterfall() + spectrum() + keys() + note(caption()),
                Html(R"(<label class="check"><input type="checkbox" class="marks" checked> )"
                     "Marks</label>"));
  }

 private:
  [[nodiscard]] std::string title() const {
    std::string what = panel_.is_range() ? "The range searched" : "The whole recording";
    const auto is_alike = [&](const auto& other) { return other.is_range() == panel_.is_range(); };
    const auto& panels = report_.panels();
    const auto parts = std::ranges::count_if(panels, is_alike);
    if (parts == 1) return what;
    return fmt::format("{}, part {} of {}", what,
                       1 + std::count_if(panels.begin(), panels.begin() + index_, is_alike), parts);
  }

  [[nodiscard]] Html blinded(bool in_spectrum) const {
    Html marks;
    for (const v1::SiteSearch& search : report_.searches()) {
      for (const v1::SiteSearch::Range& range : search.blinded())
        marks += frame_.rectangle(range, "blinded", "Blinded", in_spectrum);
    }
    return marks;
  }

  [[nodiscard]] Html asked() const {
    Html marks;
    if (panel_.is_range()) return marks;
    for (const v1::SiteSearch& search : report_.searches()) {
      for (const v1::SiteSearch::Range& range : search.ranges())
        marks += frame_.rectangle(range, "asked", "Searched", false);
    }
    return marks;
  }

  [[nodiscard]] Html waterfall() const {
    Chart chart(frequency_, time_axis(panel_));
    for (const bool narrow : {false, true}) {
      chart.add_marks(Html(
          R"(<image class="{}" href="{}" width="100%" height="100%" preserveAspectRatio="none"/>)",
          narrow ? "for-phone" : "for-desktop",
          links_.recording_waterfall(report_.recording().id(), index_, narrow)));
    }
    chart.add_marks(blinded(false) + asked());
    for (const v1::SiteSignal* signal : marked_) {
      const double x = frame_.x(signal->frequency_hz());
      const double y = frame_.y(signal->time_s());
      const bool has_number = numbered_.contains(signal->id());
      Html shapes(R"(<circle cx="{:.2f}%" cy="{:.2f}%" r="{}"/>)", x, y, has_number ? 9 : 5);
      if (has_number) {
        shapes +=
            Html(R"(<text x="{:.2f}%" y="{:.2f}%" dx="{}" dy="{}" text-anchor="{}">{}</text>)", x,
                 y, x > 90 ? -11 : 11, y < 8 ? 16 : -5, x > 90 ? "end" : "start", signal->id());
      }
      chart.add_marks(linked_mark(*signal, shapes, links_));
    }
    return chart.draw("The recording's power by frequency and time, with its signals", "overview");
  }

  [[nodiscard]] Html spectrum() const {
    Chart chart(frequency_, decibel_axis(panel_));
    chart.add_marks(blinded(true));
    for (const v1::OverviewPanel::Spectrum& stretch : panel_.spectra()) {
      const int steps = stretch.mean_db_size();
      std::vector<double> hertz(steps);
      for (int i = 0; i < steps; ++i)
        hertz[i] = std::lerp(stretch.low_hz(), stretch.high_hz(), (i + 0.5) / steps);
      chart.add_line(hertz, {stretch.peak_db().data(), hertz.size()}, "measured");
      if (pools_channels())
        chart.add_line(hertz, {stretch.mean_db().data(), hertz.size()}, "faint");
    }
    for (const v1::SiteSignal* signal : marked_) {
      const Html tick(R"(<line x1="{0:.2f}%" x2="{0:.2f}%" y2="9"/>)",
                      frame_.x(signal->frequency_hz()));
      chart.add_marks(linked_mark(*signal, tick, links_));
    }
    return chart.draw("The recording's spectrum, with its signals", "whole-spectrum");
  }

  [[nodiscard]] double channels_a_pixel() const {
    const v1::OverviewPanel::Spectrum& stretch = panel_.spectra(0);
    return (stretch.high_hz() - stretch.low_hz()) / stretch.mean_db_size() / panel_.channel_hz();
  }
  [[nodiscard]] bool pools_channels() const { return channels_a_pixel() >= 2.5; }

  [[nodiscard]] Html keys() const {
    const auto has_flags = [](const v1::SiteSignal* one) { return !one->flags().empty(); };
    Html items;
    const auto add = [&](bool is_shown, std::string_view style, std::string_view text) {
      if (is_shown) items += Html(R"(<li class="{}">{}</li>)", style, text);
    };
    add(!std::ranges::all_of(marked_, has_flags), "found", "signal");
    add(std::ranges::any_of(marked_, has_flags), "found doubtful", "likely interference");
    add(!blinded(true).empty(), "blinded", "blinded");
    add(panel_.has_blanks(), "blank", "no samples");
    add(!asked().empty(), "asked", "range searched");
    add(pools_channels(), "measured", "strongest channel");
    add(pools_channels(), "faint", "mean of channels");
    return Html(R"(<div class="keys">{}<ul class="legend">{}</ul></div>)", colour_key(panel_),
                items);
  }

  [[nodiscard]] std::string caption() const {
    std::string text =
        fmt::format("As recorded, in channels of {}.", width_text(panel_.channel_hz()));
    if (pools_channels()) {
      text += fmt::format(" A pixel shows the strongest of about {}.", grouped(channels_a_pixel()));
    }
    if (panel_.read_share() < 0.99) {
      text += fmt::format(" It is drawn from {} of the time, so a short burst may not show.",
                          percent_text(panel_.read_share()));
    }
    if (!blinded(true).empty())
      text += " In the spectrum, a blinded range is as tall as its share of the time.";
    if (!marked_.empty()) text += " A ring marks where a signal is strongest.";
    if (report_.recording().signals() > std::min<size_t>(report_.signals_size(), kMostMarked))
      text += " The weaker signals have none.";
    return text;
  }

  const v1::RecordingReport& report_;
  int index_;
  const v1::OverviewPanel& panel_;
  PanelFrame frame_;
  Axis frequency_;
  const std::set<uint64_t>& numbered_;
  const Links& links_;
  std::vector<const v1::SiteSignal*> marked_;
};

}  // namespace

Html overview_cards(const v1::RecordingReport& report, const std::set<uint64_t>& numbered,
                    const Links& links) {
  Html cards;
  for (int i = 0; i < report.panels_size(); ++i)
    cards += PanelCard(report, i, numbered, links).draw();
  return cards;
}

}  // namespace chirpgrid::pages
