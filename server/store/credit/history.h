// The ledger summed by hour, by day and by model. The sums are brought up to date in batches, which
// costs less than with each grant. Every reader here adds what they still lack, so it must run in a
// transaction.

#pragma once

#include <chrono>
#include <map>
#include <vector>

#include "server/store/credit/ledger.h"

namespace chirpgrid::server::store {

// Older sums by the hour are dropped.
inline constexpr int kHoursOfHistory = 750;

// Takes in the next few thousand entries of the ledger.
void extend_history(sqlite::Database& db);

struct HistoryQuery {
  Board board = Board::kProject;  // That one, with the subject 0, is everybody.
  int64_t subject = 0;
  ProjectId project = kAllProjects;
  std::chrono::seconds step{};  // An hour or a day.
  int64_t first_step = 0;       // Counted from 1970.
  int64_t steps = 0;
};

struct StepSum {
  Microcredits credit = 0;
  int64_t units = 0;
};

std::vector<StepSum> read_history(sqlite::Database& db, const HistoryQuery& query);

// Over a model's paid results.
struct ModelFigures {
  int64_t milliseconds = 0;
  int64_t metered_units = 0;
  int64_t millijoules = 0;  // Of the metered units.
};

std::map<ModelId, ModelFigures> read_model_figures(sqlite::Database& db, ProjectId project);

// Counts the sums that disagree with the ledger.
int64_t count_history_faults(sqlite::Database& db);

}  // namespace chirpgrid::server::store
