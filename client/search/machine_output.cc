#include "client/search/machine_output.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include "client/message_json.h"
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

std::vector<SignalRow> rows_to_picture(const MachineResults& results) {
  std::vector<SignalRow> rows;
  const auto take = [&](const SignalRow& row) {
    if (rows.size() < results.pictures) rows.push_back(row);
  };
  if (results.events) {
    for (const Event& event : *results.events) take(event.row);
  } else if (results.pictures > 0) {
    for_each_signal(results.catalogue, {}, take);
  }
  return rows;
}

Json pictures_json(const MachineResults& results) {
  Json list = Json::array();
  const std::vector<SignalRow> rows = rows_to_picture(results);
  if (rows.empty()) return list;
  const std::map<SignalId, SignalPictures> pictures = results.draw(rows);
  for (const SignalRow& row : rows) {
    const SignalPictures& drawn = pictures.at(row.id);
    list.push_back({{"signal", signal_json(row)},
                    {"plots", parse_json(message_as_json(drawn.plots, true))},
                    {"waterfall_png", absl::Base64Escape(drawn.png)}});
  }
  return list;
}

}  // namespace

void print_progress_line(double fraction_done) {
  fmt::print(stderr, "{{\"progress\":{}}}\n", fraction_done);
}

void print_results_object(const MachineResults& results) {
  const WorkTally& work = results.work;
  Json searches = Json::array();
  for (const SearchCoverage& search : work.searches) searches.push_back(search_row_json(search));
  fmt::print(R"({{"fields":{},"searches":{},"caveats":{},"pictures":{},"rows":)",
             dump_json(names_of_fields(results.events ? event_json({}) : signal_json({}))),
             dump_json(searches), dump_json(caveats(work)), dump_json(pictures_json(results)));
  // There may be too many rows to hold as JSON values.
  results.events ? export_events(*results.events, "json", stdout)
                 : export_rows({results.catalogue, {}, work}, true);
  fmt::print("}}\n");
}

}  // namespace chirpgrid
