#pragma once

#include <span>

#include "server/base/context.h"
#include "server/store/credit/ledger.h"

namespace chirpgrid::server {

inline constexpr double kOperationsPerCredit = 4.32e11;  // BOINC's: 200 for a day at 1 GFLOPS.

// At least 1.
Microcredits credit_for(double operations);

// BOINC's recent average credit, in credits a day.
double recent_credit_at(const store::Total& total, Time now);
// The log2 of their summed recent credit, traced back to 1970. All decay alike, so this ranks them
// on any day, and changes only with their credit.
double recent_credit_level(std::span<const store::Total> totals);
store::Total with_grant(store::Total total, Microcredits amount, Time now);
store::Total with_reversal(store::Total total, Microcredits amount, Time granted_at, Time now);

// Each enters result.credit in the ledger and in the totals.
void grant_credit(const Context& context, const ResultRow& result);
void reverse_credit(const Context& context, const ResultRow& result);

struct CreditSum {
  double total = 0;
  double recent = 0;
  int64_t units = 0;
};

CreditSum credit_of(sqlite::Database& db, store::Board board, int64_t subject, Time now,
                    ProjectId project = store::kAllProjects);

}  // namespace chirpgrid::server
