#include "server/credit/credit.h"

#include <utility>

#include "server/credit/credit_rules.h"

namespace chirpgrid::server {
namespace {

// Appends it to the ledger, and puts each total that it feeds through `change`.
void enter_in_ledger(sqlite::Database& db, const store::LedgerEntry& entry, const auto& change) {
  store::append_to_ledger(db, entry);
  for (const auto& [board, subject] : {std::pair{store::Board::kProject, number(entry.project)},
                                       {store::Board::kAccount, number(entry.account)},
                                       {store::Board::kTeam, number(entry.team)},
                                       {store::Board::kHost, number(entry.host)},
                                       {store::Board::kModel, number(entry.model)}}) {
    if (subject == 0) continue;  // It has no team.
    const store::TotalKey key{board, subject, entry.project};
    store::save_total(db, key, change(store::load_total(db, key)));
  }
}

}  // namespace

void grant_credit(const Context& context, const ResultRow& result) {
  enter_in_ledger(
      context.db, store::new_grant(context.db, result, context.now),
      [&](const store::Total& total) { return with_grant(total, result.credit, context.now); });
}

void reverse_credit(const Context& context, const ResultRow& result) {
  const store::LedgerEntry grant = store::grant_for(context.db, result.id);
  store::LedgerEntry reversal = grant;
  reversal.credit = -grant.credit;
  reversal.entered_at = context.now;
  enter_in_ledger(context.db, reversal, [&](const store::Total& total) {
    return with_reversal(total, grant.credit, grant.entered_at, context.now);
  });
}

CreditSum credit_of(sqlite::Database& db, store::Board board, int64_t subject, Time now,
                    ProjectId project) {
  Microcredits total = 0;
  double recent = 0;
  int64_t units = 0;
  for (const store::Total& of_project : store::totals_of(db, board, subject, project)) {
    total += of_project.credit;
    units += of_project.units;
    recent += recent_credit_at(of_project, now);
  }
  return {in_credits(total), recent, units};
}

}  // namespace chirpgrid::server
