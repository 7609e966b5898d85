#include "server/credit/credit.h"

#include <vector>

#include "server/credit/credit_rules.h"

namespace chirpgrid::server {
namespace {

std::vector<store::TotalKey> totals_fed_by(const store::LedgerEntry& entry) {
  std::vector<store::TotalKey> keys{{store::Board::kProject, number(entry.project), entry.project},
                                    {store::Board::kAccount, number(entry.account), entry.project},
                                    {store::Board::kHost, number(entry.host), entry.project},
                                    {store::Board::kModel, number(entry.model), entry.project}};
  if (entry.team != TeamId{})
    keys.push_back({store::Board::kTeam, number(entry.team), entry.project});
  return keys;
}

}  // namespace

void grant_credit(const Context& context, const ResultRow& result) {
  store::LedgerEntry entry = store::payees_of(context.db, result);
  entry.credit = result.credit;
  entry.entered_at = context.now;
  store::append_to_ledger(context.db, entry);
  for (const store::TotalKey& key : totals_fed_by(entry)) {
    const store::Total total = store::load_total(context.db, key);
    store::save_total(context.db, key, with_grant(total, entry.credit, context.now));
  }
}

void reverse_credit(const Context& context, const ResultRow& result) {
  const store::LedgerEntry grant = store::grant_for(context.db, result.id);
  store::LedgerEntry reversal = grant;
  reversal.credit = -grant.credit;
  reversal.entered_at = context.now;
  store::append_to_ledger(context.db, reversal);
  for (const store::TotalKey& key : totals_fed_by(grant)) {
    const store::Total total = store::load_total(context.db, key);
    store::save_total(context.db, key,
                      with_reversal(total, grant.credit, grant.entered_at, context.now));
  }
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
