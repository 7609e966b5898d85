#pragma once

#include "server/base/context.h"
#include "server/store/credit/ledger.h"

namespace chirpgrid::server {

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
