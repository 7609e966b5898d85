// The pieces that only the site's pages have. pages/parts.h has the rest.

#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "chirpgrid/v1/stats.pb.h"
#include "pages/figures.h"
#include "pages/links.h"
#include "pages/parts.h"
#include "server/base/records.h"
#include "server/store/site/site_projects.h"
#include "server/web/http/http.h"

namespace chirpgrid::server::web {

using namespace pages;

const Links& site_links();

// Empty for the public.
Html operator_note(store::Audience audience);

// `kind` is "user", "team" or "host". With an id of 0 it is plain text.
Html profile_link(std::string_view kind, uint64_t id, std::string_view text);

Html time_ago(double unix_s, Time now);
Html rank_mark(uint32_t rank);
Html kind_badge(std::string_view device_kind);

struct MeterPart {
  double share = 0;
  std::string_view style;
};
// A bar of parts from the left. It only repeats what the text beside it says.
Html meter(const std::vector<MeterPart>& parts);
Html progress_meter(const v1::UnitCounts& units);

// A value of a URL's parameter, and its label.
using Choices = std::vector<std::pair<std::string, std::string>>;
Html select_field(std::string_view label, std::string_view name, const Choices& choices,
                  const Parameters& chosen);
Html input_field(std::string_view label, std::string_view name, std::string_view placeholder,
                 const Parameters& chosen);
std::string parameter_or_empty(const Parameters& parameters, std::string_view name);

// Links to the pages before and after rows [offset, offset + page_rows) of `total`.
Html pager(const Request& request, int64_t offset, int64_t page_rows, int64_t total);

// A bar for each step, of its units or its credit.
enum class Plotted : uint8_t { kUnits, kCredit };
Html history_chart(const v1::GetHistoryResponse& history, Plotted plotted);

}  // namespace chirpgrid::server::web
