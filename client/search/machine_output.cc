#include "client/search/machine_output.h"

#include <fmt/core.h>

#include "common/json.h"
#include "workunits/signals/coverage/reports.h"
#include "workunits/signals/exports/export.h"
#include "workunits/signals/exports/export_events.h"
#include "workunits/signals/exports/signal_fields.h"

namespace chirpgrid {
namespace {

Json names_of_fields(const Json& row) {
  Json names = Json::array();
  for (const auto& field : row.items()) names.push_back(field.key());
  return names;
}

void print_all_but_rows(const Json& blank_row, const WorkTally& work) {
  Json searches = Json::array();
  for (const SearchCoverage& search : work.searches) searches.push_back(search_row_json(search));
  fmt::print(R"({{"fields":{},"searches":{},"caveats":{},"pictures":[],"rows":)",
             dump_json(names_of_fields(blank_row)), dump_json(searches), dump_json(caveats(work)));
}

}  // namespace

void print_progress_line(double fraction_done) {
  fmt::print(stderr, "{{\"progress\":{}}}\n", fraction_done);
}

void print_results_object(std::span<const Event> events, const WorkTally& work) {
  print_all_but_rows(event_json({}), work);
  export_events(events, "json", stdout);
  fmt::print("}}\n");
}

void print_results_object(Catalogue& catalogue, const WorkTally& work) {
  print_all_but_rows(signal_json({}), work);
  // There may be too many rows to hold as JSON values.
  export_rows({catalogue, {}, work}, true);
  fmt::print("}}\n");
}

}  // namespace chirpgrid
