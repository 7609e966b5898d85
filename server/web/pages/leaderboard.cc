#include <absl/strings/ascii.h>

#include "pages/figures.h"
#include "server/store/work/projects.h"
#include "server/web/answers.h"
#include "server/web/messages.h"
#include "server/web/pages/pages.h"
#include "server/web/pages/site_parts.h"

namespace chirpgrid::server::web {
namespace {

using BoardRequest = v1::GetLeaderboardRequest;

constexpr uint32_t kBoardPageRows = 50;

struct BoardWords {
  std::string_view value;
  std::string_view tab;
  std::string_view heading;
};

// In the order of BoardRequest::Board, from USER.
constexpr std::array<BoardWords, 4> kBoardWords{{{"user", "Users", "User"},
                                                 {"team", "Teams", "Team"},
                                                 {"host", "Hosts", "Host"},
                                                 {"device", "Devices", "Model"}}};

const BoardWords& words_for(const BoardRequest& request) {
  return kBoardWords.at(request.board() - BoardRequest::USER);
}

Html board_tabs(const Visit& visit, const BoardRequest& request) {
  Html tabs;
  for (const BoardWords& words : kBoardWords) {
    const Parameters changes{
        {"board", std::string(words.value)}, {"offset", ""}, {"around_id", ""}, {"search", ""}};
    tabs += Html(R"(<a href="{}" aria-current="{}">{}</a>)",
                 url_with(visit.request.path, visit.request.parameters, changes),
                 &words == &words_for(request) ? "page" : "false", words.tab);
  }
  return Html(R"(<nav class="tabs" aria-label="Boards">{}</nav>)", tabs);
}

Html board_form(const Visit& visit, const BoardRequest& request) {
  const Parameters& chosen = visit.request.parameters;
  Choices projects{{"", "All projects"}};
  for (const Project& project : store::all_projects(visit.db)) {
    projects.emplace_back(project.name, project.name);
  }
  const Choices orders{{"", "Total credit"},
                       {"recent", "Recent average"},
                       {"day", "Last 24 hours"},
                       {"week", "Last 7 days"},
                       {"month", "Last 30 days"}};
  return Html(R"(<form class="filters"><input type="hidden" name="board" value="{}">{}{}{})"
              "<button>Show</button></form>",
              words_for(request).value, select_field("Rank by", "order", orders, chosen),
              select_field("Project", "project", projects, chosen),
              input_field("Find a name", "search", "Any part of it", chosen));
}

// The figure that the board is ranked by.
double ranking_figure(const BoardRequest& request, const v1::LeaderboardRow& row) {
  if (request.order() >= BoardRequest::DAY) return row.period_credit();
  return request.order() == BoardRequest::RECENT ? row.recent_credit() : row.credit();
}

std::vector<Table::Column> board_columns(const BoardRequest& request) {
  constexpr std::array kFigures{"Credit",   "Credit", "Daily average",
                                "24 hours", "7 days", "30 days"};
  const bool by_total = request.order() <= BoardRequest::TOTAL;
  std::vector<Table::Column> columns{{"Rank", "rank"},
                                     {std::string(words_for(request).heading), "name"},
                                     {kFigures.at(request.order()), "num strong"},
                                     {"Compared", "share minor"},
                                     {by_total ? "Daily average" : "Total credit", "num minor"},
                                     {"Units", "num minor"}};
  if (request.board() == BoardRequest::DEVICE) {
    columns.insert(
        columns.end(),
        {{"Units an hour", "num"}, {"Credit an hour", "num minor"}, {"Energy a unit", "num"}});
    columns[2].style += " minor";
  }
  return columns;
}

Html name_cell(const BoardRequest& request, const v1::LeaderboardRow& row) {
  if (request.board() == BoardRequest::DEVICE) {
    return Html("{}<small>{} {}</small>", as_text(row.name()), as_text(row.vendor()),
                kind_badge(row.back_end()));
  }
  Html cell = profile_link(words_for(request).value, row.id(), row.name());
  if (request.board() != BoardRequest::TEAM && row.team_id() != 0) {
    cell += Html("<small>{}</small>", as_text(row.team_name()));
  }
  return cell;
}

std::vector<Html> board_cells(const BoardRequest& request, const v1::LeaderboardRow& row,
                              double most) {
  const bool by_total = request.order() <= BoardRequest::TOTAL;
  const double figure = ranking_figure(request, row);
  std::vector<Html> cells{rank_mark(row.rank()),
                          name_cell(request, row),
                          as_text(amount_text(figure)),
                          meter({{figure / most, "full"}}),
                          as_text(amount_text(by_total ? row.recent_credit() : row.credit())),
                          as_text(grouped(row.units()))};
  if (request.board() == BoardRequest::DEVICE) {
    const double joules = row.joules_per_unit();
    cells.insert(cells.end(), {as_text(amount_text(row.units_per_hour())),
                               as_text(amount_text(row.credit_per_hour())),
                               as_text(joules > 0 ? amount_text(joules) + " J" : "–")});
  }
  return cells;
}

Html empty_board(const BoardRequest& request, const v1::GetLeaderboardResponse& board) {
  const Html whole =
      link_to(url_with("/leaderboard", {{"board", std::string(words_for(request).value)}}),
              "See the whole board");
  if (request.around_id() != 0 || board.total_rows() > 0) {
    return empty_state("Nobody at this place on the board", whole);
  }
  if (!request.search().empty()) {
    return empty_state("No name matches", Html("Names appear with their first credit. {}", whole));
  }
  if (request.order() >= BoardRequest::DAY) return empty_state("No credit in this period", whole);
  if (request.board() == BoardRequest::TEAM) {
    return empty_state("No team has credit yet",
                       Html("Start one, or join one, with <code>gpuclient --team NAME</code>."));
  }
  return empty_state("Nobody has credit yet",
                     Html("One checked result takes first place. {}", link_to("/", "Join in")));
}

Html board_table(const Visit& visit, const BoardRequest& request) {
  const v1::GetLeaderboardResponse board = answer_leaderboard(visit, request);
  if (board.rows().empty()) return empty_board(request, board);
  Table table(std::string(words_for(request).tab), board_columns(request));
  for (const v1::LeaderboardRow& row : board.rows()) {
    table.add_cells(board_cells(request, row, ranking_figure(request, board.rows(0))),
                    row.id() == request.around_id());
  }
  const std::string_view explanation =
      request.board() == BoardRequest::DEVICE
          ? "Rates are for one device, while it searches. Credit an hour is the fairer one "
            "where units differ in size. Clients measure time and energy."
          : "The daily average weighs recent days most: its half-life is a week.";
  return table.draw() + pager(visit.request, board.offset(), request.limit(), board.total_rows()) +
         note(explanation);
}

}  // namespace

Html leaderboard_page(const Visit& visit) {
  auto request =
      from_parameters<BoardRequest>(visit.request.parameters, UnknownParameters::kIgnore);
  if (request.board() == BoardRequest::BOARD_UNSPECIFIED) request.set_board(BoardRequest::USER);
  if (request.limit() == 0) request.set_limit(kBoardPageRows);
  absl::StripAsciiWhitespace(request.mutable_search());  // A phone puts a space after a word.
  const Html heading =
      page_heading("", "Leaderboards",
                   Html("A unit earns credit for its arithmetic, once it passes its check."));
  return whole_page(fmt::format("Leaderboard of {}s", words_for(request).value), "/leaderboard",
                    heading + board_tabs(visit, request) +
                        Html(R"(<section class="card">{}{}</section>)", board_form(visit, request),
                             board_table(visit, request)));
}

}  // namespace chirpgrid::server::web
