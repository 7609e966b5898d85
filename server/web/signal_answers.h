// What the site knows of signals. It reaches them through these functions alone, to which a private
// project's signals look like none at all, unless the operator asks. They throw Refusal.

#pragma once

#include <string>

#include "chirpgrid/v1/site_signals.pb.h"
#include "server/signals/tally.h"
#include "server/web/visit.h"

namespace chirpgrid::server::web {

inline constexpr uint32_t kMaxSignalsCounted = 10'000;
inline constexpr const char* kTooManyPictures =
    "You have asked for many new pictures. Reload in a few seconds.";

// Those that the visitor may see, or the one of that name if it is among them.
std::vector<ProjectId> chosen_projects(const Visit& visit, const std::string& name);
// The one in the path.
SignalDetail visible_signal(const Visit& visit);

v1::SignalList answer_signals(const Visit& visit, const v1::SignalFilter& filter);
struct SignalsAndStrongest {
  v1::SignalList page;
  v1::SignalList strongest;  // Whatever the filter's order and page. It does not count the rest.
};
SignalsAndStrongest signals_and_strongest(const Visit& visit, const v1::SignalFilter& filter,
                                          uint32_t strongest);
v1::SignalReport answer_signal(const Visit& visit);

// These three are for Queue::kPictures.
v1::SignalPlots answer_plots(const Visit& visit);
// The rest of a page is worth having without its pictures, so this is never refused.
v1::SignalPlots plots_or_excuse(const Visit& visit, const SignalRow& row);
std::string waterfall_png(const Visit& visit);

// Reading this many for their gaps takes about a tenth of a page's budget.
inline constexpr int64_t kMostUnitsReadForAPage = 20'000;

// Of the visible projects and the recording that the filter chooses.
WorkTally work_behind(const Visit& visit, const v1::SignalFilter& filter);

}  // namespace chirpgrid::server::web
