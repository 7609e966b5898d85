#include "common/cli/leaderboard_command.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <map>

#include "common/json.h"
#include "common/text.h"

namespace chirpgrid {
namespace {

using BoardRequest = v1::GetLeaderboardRequest;

template <class Value, class Store>
CLI::Option* add_choice(CLI::App& command, const std::string& flag, const std::string& help,
                        const std::map<std::string, Value>& choices, Store store) {
  const auto choose = [=](const std::string& name) { store(choices.at(name)); };
  return command.add_option_function<std::string>(flag, choose, help)
      ->check(CLI::IsMember(choices));
}

Json null_if_zero(double figure) { return figure > 0 ? Json(figure) : Json(); }

Json row_json(const BoardRequest& request, const v1::LeaderboardRow& row) {
  Json json{{"rank", row.rank()}, {"name", row.name()}};
  if (request.board() == BoardRequest::USER || request.board() == BoardRequest::HOST) {
    json["team"] = row.team_name();
  }
  if (request.order() >= BoardRequest::DAY) json["period_credit"] = row.period_credit();
  json["credit"] = row.credit();
  json["recent_credit"] = row.recent_credit();
  json["units"] = row.units();
  if (request.board() == BoardRequest::DEVICE) {
    json["vendor"] = row.vendor();
    json["back_end"] = row.back_end();
    json["units_per_hour"] = null_if_zero(row.units_per_hour());
    json["credit_per_hour"] = null_if_zero(row.credit_per_hour());
    json["joules_per_unit"] = null_if_zero(row.joules_per_unit());
  }
  json["id"] = row.id();
  return json;
}

std::string why_no_rows(const BoardRequest& request, const v1::GetLeaderboardResponse& page) {
  const std::string_view when = request.order() >= BoardRequest::DAY ? "in that period" : "yet";
  if (request.around_caller()) return fmt::format("You have no credit on this board {}.", when);
  if (request.around_id() != 0) return fmt::format("{} is not on this board.", request.around_id());
  if (page.total_rows() > 0) return fmt::format("The rows end at {}.", page.total_rows());
  if (!request.search().empty()) return "No name on this board has that in it.";
  return fmt::format("Nobody has credit {}.", when);
}

}  // namespace

void add_leaderboard_options(CLI::App& command, BoardRequest& request, uint32_t default_rows) {
  request.set_board(BoardRequest::USER);
  request.set_limit(default_rows);
  add_choice<BoardRequest::Board>(command, "--by", "What to rank (default: user)",
                                  {{"user", BoardRequest::USER},
                                   {"team", BoardRequest::TEAM},
                                   {"host", BoardRequest::HOST},
                                   {"device", BoardRequest::DEVICE}},
                                  std::bind_front(&BoardRequest::set_board, &request));
  const auto set_order = std::bind_front(&BoardRequest::set_order, &request);
  add_choice<BoardRequest::Order>(command, "--period", "Which credit ranks (default: total)",
                                  {{"total", BoardRequest::TOTAL},
                                   {"recent", BoardRequest::RECENT},
                                   {"day", BoardRequest::DAY},
                                   {"week", BoardRequest::WEEK},
                                   {"month", BoardRequest::MONTH}},
                                  set_order);
  command
      .add_flag_callback(
          "--recent", [=] { set_order(BoardRequest::RECENT); }, "The same as --period recent")
      ->excludes("--period");
  command.add_option("--search", *request.mutable_search(), "Only names that have this in them")
      ->check([](const std::string& text) {
        return printable(text) == text ? "" : "it must be UTF-8 without control characters";
      });
  command
      .add_option_function<uint32_t>("--limit", std::bind_front(&BoardRequest::set_limit, &request),
                                     fmt::format("Rows to show (default: {})", default_rows))
      ->check(CLI::Range(1, 1000));
  command.add_option_function<uint32_t>(
      "--offset", std::bind_front(&BoardRequest::set_offset, &request), "Rows to skip");
  command
      .add_option_function<int64_t>("--around",
                                    std::bind_front(&BoardRequest::set_around_id, &request),
                                    "The row with this id, and its neighbours")
      ->check(CLI::PositiveNumber)
      ->excludes("--search", "--offset");
}

void print_leaderboard(const BoardRequest& request, const v1::GetLeaderboardResponse& page,
                       bool json) {
  Json rows = Json::array();
  for (const v1::LeaderboardRow& row : page.rows()) rows.push_back(row_json(request, row));
  print_rows(rows, json, why_no_rows(request, page));
}

}  // namespace chirpgrid
