#include "server/web/signal_answers.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "pages/signal_message.h"
#include "server/base/refusal.h"
#include "server/signals/catalogue.h"
#include "server/store/site/site_profiles.h"
#include "server/store/site/site_projects.h"
#include "server/store/work/projects.h"
#include "server/web/answers.h"
#include "workunits/signals/labels.h"

namespace chirpgrid::server::web {
namespace {

using pages::copy_signal;
using pages::signal_list;

constexpr uint32_t kDefaultSignalRows = 100;
constexpr uint32_t kMaxSignalRows = 1000;

v1::Detection::Type signal_type_named(const std::string& name) {
  std::string names;
  for (const v1::Detection::Type type : detection_types()) {
    if (detection_type_name(type) == name) return type;
    names += (names.empty() ? "" : ", ") + detection_type_name(type);
  }
  throw Refusal(Refusal::Kind::kInvalid, "type must be one of " + names);
}

Label signal_label_named(const std::string& name) {
  std::string names;
  for (const Label label : kLabels) {
    if (label_name(label) == name) return label;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", label_name(label));
  }
  throw Refusal(Refusal::Kind::kInvalid, "label must be one of " + names);
}

SignalOrder signal_order_of(v1::SignalFilter::Sort sort) {
  using enum SignalOrder;
  constexpr std::array kOrders{kPower, kPower, kFrequency, kDrift, kTime, kNoiseChance, kId};
  static_assert(kOrders.size() == v1::SignalFilter::Sort_ARRAYSIZE);
  return kOrders.at(sort);
}

SignalQuery visible_query(const Visit& visit, const v1::SignalFilter& filter) {
  if (filter.limit() > kMaxSignalRows || filter.offset() >= kMaxSignalsCounted) {
    throw Refusal(Refusal::Kind::kInvalid,
                  "limit must be at most 1000, and offset under 10000; a filter reaches the rest");
  }
  SignalQuery query;
  query.projects = chosen_projects(visit, filter.project());
  if (filter.recording_id() != 0) query.recording = RecordingId(filter.recording_id());
  if (!filter.type().empty()) query.types = {signal_type_named(filter.type())};
  if (!filter.label().empty()) query.labels = {signal_label_named(filter.label())};
  if (filter.has_min_frequency_hz()) query.frequency_hz.least = filter.min_frequency_hz();
  if (filter.has_max_frequency_hz()) query.frequency_hz.most = filter.max_frequency_hz();
  if (filter.has_min_drift_hz_per_s()) query.drift_hz_per_s.least = filter.min_drift_hz_per_s();
  if (filter.has_max_drift_hz_per_s()) query.drift_hz_per_s.most = filter.max_drift_hz_per_s();
  if (filter.has_min_power()) query.power.least = filter.min_power();
  if (filter.unflagged()) query.without_flags.assign(kFlags.begin(), kFlags.end());
  query.order = signal_order_of(filter.sort());
  query.descending = !filter.ascending();
  query.offset = filter.offset();
  query.limit = filter.limit() == 0 ? kDefaultSignalRows : filter.limit();
  return query;
}

// Rows that flags have filtered can be counted only by reading them all. They are kept, so that
// one pass serves the page, the count and the plot. Without such a filter, it gives only the page.
struct Listing {
  v1::SignalList page;
  std::optional<std::vector<SignalRow>> all;  // If there are few enough to count.
};

Listing list_and_count(sqlite::Database& db, const SignalQuery& query) {
  Listing listing;
  if (query.without_flags.empty()) {
    listing.page = signal_list(list_signals(db, query));
    const int rows = listing.page.signals_size();
    const bool is_whole = query.offset == 0 && rows < query.limit;
    listing.page.set_total_rows(is_whole ? rows : count_signals(db, query, kMaxSignalsCounted));
    return listing;
  }
  SignalQuery whole = query;
  whole.offset = 0;
  whole.limit = std::max<int64_t>(kMaxSignalsCounted, query.offset + query.limit.value());
  std::vector<SignalRow> rows = list_signals(db, whole);
  const int64_t first = std::min(query.offset, std::ssize(rows));
  listing.page =
      signal_list(std::span(rows).subspan(first, std::min(*query.limit, std::ssize(rows) - first)));
  listing.page.set_total_rows(std::min<size_t>(rows.size(), kMaxSignalsCounted));
  if (rows.size() < kMaxSignalsCounted) listing.all = std::move(rows);
  return listing;
}

}  // namespace

std::vector<ProjectId> chosen_projects(const Visit& visit, const std::string& name) {
  std::vector<ProjectId> projects = store::visible_projects(visit.db, visit.audience);
  if (name.empty()) return projects;
  const ProjectId chosen = store::project_named(visit.db, name).id;
  std::erase_if(projects, [&](ProjectId project) { return project != chosen; });
  return projects;
}

SignalDetail visible_signal(const Visit& visit) {
  std::optional<SignalDetail> detail = find_signal(visit.db, SignalId{visit.id});
  if (!detail || std::ranges::count(store::visible_projects(visit.db, visit.audience),
                                    detail->row.project_id) == 0) {
    throw Refusal(Refusal::Kind::kNotFound, fmt::format("there is no public signal {}", visit.id));
  }
  return *std::move(detail);
}

v1::SignalList answer_signals(const Visit& visit, const v1::SignalFilter& filter) {
  return list_and_count(visit.db, visible_query(visit, filter)).page;
}

WorkTally work_behind(const Visit& visit, const v1::SignalFilter& filter) {
  return tally_work(visit.db, visible_query(visit, filter), kMostUnitsReadForAPage);
}

SignalsAndStrongest signals_and_strongest(const Visit& visit, const v1::SignalFilter& filter,
                                          uint32_t strongest) {
  SignalQuery query = visible_query(visit, filter);
  Listing listing = list_and_count(visit.db, query);
  if (listing.page.signals().empty()) return {std::move(listing.page), {}};
  query.order = SignalOrder::kPower;
  query.descending = true;
  query.offset = 0;
  query.limit = strongest;
  std::vector<SignalRow> rows =
      listing.all ? *std::move(listing.all) : list_signals(visit.db, query);
  std::ranges::sort(rows, std::greater(),
                    [](const SignalRow& row) { return std::pair(row.signal.power, row.id); });
  rows.resize(std::min<size_t>(rows.size(), strongest));
  return {std::move(listing.page), signal_list(rows)};
}

v1::SignalReport answer_signal(const Visit& visit) {
  const SignalDetail detail = visible_signal(visit);
  v1::SignalReport report;
  copy_signal(detail.row, *report.mutable_signal());
  for (const store::Finder& finder : detail.finders) {
    v1::SignalReport::Finder& entry = *report.add_finders();
    entry.set_reported_unix_s(finder.reported_at.time_since_epoch().count());
    const int64_t id = number(finder.account_id);
    const auto standing = standing_of(visit, v1::GetLeaderboardRequest::USER, id);
    if (standing.rows().empty()) continue;
    entry.set_user_id(id);
    entry.set_name(standing.rows(0).name());
    if (store::shows_hardware(visit.db, finder.account_id, visit.audience)) {
      entry.set_model(finder.device_model);
    }
  }
  return report;
}

v1::SignalPlots answer_plots(const Visit& visit) {
  return visit.site.pictures.get(visit.db, visible_signal(visit).row, visit.request.visitor)->plots;
}

v1::SignalPlots plots_or_excuse(const Visit& visit, const SignalRow& row) {
  try {
    return visit.site.pictures.get(visit.db, row, visit.request.visitor)->plots;
  } catch (const Refusal&) {
    v1::SignalPlots none;
    none.set_why_missing(kTooManyPictures);
    return none;
  }
}

std::string waterfall_png(const Visit& visit) {
  const auto drawn =
      visit.site.pictures.get(visit.db, visible_signal(visit).row, visit.request.visitor);
  if (drawn->png.empty()) throw Refusal(Refusal::Kind::kNotFound, drawn->plots.why_missing());
  return drawn->png;
}

}  // namespace chirpgrid::server::web
