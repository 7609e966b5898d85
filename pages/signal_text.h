// How a list of signals and a signal's own cards both put things.

#pragma once

#include <fmt/core.h>

#include <string>

#include "chirpgrid/v1/site_signals.pb.h"
#include "pages/figures.h"
#include "pages/links.h"
#include "pages/parts.h"

namespace chirpgrid::pages {

inline std::string signed_text(double value, int decimals) {
  const std::string digits = grouped(value, decimals);
  return value > 0 && digits != grouped(0, decimals) ? "+" + digits : digits;
}

inline std::string signal_frequency_text(const v1::SiteSignal& signal) {
  return signal.frequency_is_offset() ? signed_text(signal.frequency_hz(), 2)
                                      : grouped(signal.frequency_hz(), 2);
}

inline std::string chance_text(double chance) {
  if (chance < 1e-99) return "<1e-99";
  return chance < 1e-3 ? fmt::format("{:.0e}", chance) : fmt::format("{:.2g}", chance);
}

// Empty if it has no recording.
inline Html recording_link(const v1::SiteSignal& signal, const Links& links) {
  if (signal.recording_id() == 0) return {};
  return link_to(links.recording(signal.recording_id()), signal.recording());
}

// Empty if it has no label.
inline Html label_badge(const v1::SiteSignal& signal) {
  if (!signal.has_label()) return {};
  return badge(signal.label(), signal.label() == "candidate" ? "good" : "");
}

inline Html flag_badges(const v1::SiteSignal& signal) {
  Html badges;
  for (const std::string& flag : signal.flags()) badges += badge(flag, "warn");
  return badges;
}

// For a table: its label, its flags and its note.
inline Html verdict_marks(const v1::SiteSignal& signal) {
  Html marks = label_badge(signal) + flag_badges(signal);
  if (!signal.has_note()) return marks;
  return Html(R"({}<small class="remark">{}</small>)", marks, as_text(signal.note()));
}

}  // namespace chirpgrid::pages
