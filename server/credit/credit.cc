#include "server/credit/credit.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "common/assert.h"

namespace chirpgrid::server {
namespace {

constexpr Seconds kDay = std::chrono::days(1);

double weight_after(Seconds span) {
  return std::exp2(-std::max(span, Seconds(0)) / kRecentCreditHalfLife);
}

// (1 - weight) / days, which tends to ln 2 / 7 as the span shrinks.
double rate_share(Seconds span) {
  if (span < Seconds(1)) return std::numbers::ln2 * kDay / kRecentCreditHalfLife;
  return (1 - weight_after(span)) * kDay / span;
}

// Appends it to the ledger, and puts each total that it feeds through `change`.
void enter_in_ledger(sqlite::Database& db, const store::LedgerEntry& entry, const auto& change) {
  store::append_to_ledger(db, entry);
  for (const auto& [board, subject] : {std::pair{store::Board::kProject, number(entry.project)},
                                       {store::Board::kAccount, number(entry.account)},
                                       {store::Board::kTeam, number(entry.team)},
                                       {store::Board::kHost, number(entry.host)},
                                       {store::Board::kModel, number(entry.model)}}) {
    if (subject == 0) continue;  // It has no team.
    const std::vector<store::Total> known = store::totals_of(db, board, subject, entry.project);
    store::save_total(db, board, subject, entry.project,
                      change(known.empty() ? store::Total{} : known[0]));
  }
}

}  // namespace

Microcredits credit_for(double operations) {
  return std::max<Microcredits>(
      1, std::llround(operations / kOperationsPerCredit * kMicrocreditsPerCredit));
}

double recent_credit_at(const store::Total& total, Time now) {
  return total.recent_credit * weight_after(now - total.recent_at);
}

double recent_credit_level(std::span<const store::Total> totals) {
  Time latest;
  for (const store::Total& total : totals) latest = std::max(latest, total.recent_at);
  double recent = 0;
  for (const store::Total& total : totals) recent += recent_credit_at(total, latest);
  return std::log2(recent) + latest.time_since_epoch() / kRecentCreditHalfLife;
}

store::Total with_grant(store::Total total, Microcredits amount, Time now) {
  CHIRPGRID_ASSERT(amount > 0);
  const Seconds span = total.units == 0 ? Seconds(0) : now - total.recent_at;
  total.recent_credit = recent_credit_at(total, now) + in_credits(amount) * rate_share(span);
  total.recent_at = now;
  total.credit += amount;
  ++total.units;
  return total;
}

store::Total with_reversal(store::Total total, Microcredits amount, Time granted_at, Time now) {
  const double share = in_credits(amount) * rate_share(Seconds(0)) * weight_after(now - granted_at);
  total.credit -= amount;
  --total.units;
  total.recent_credit = total.units == 0 ? 0 : std::max(recent_credit_at(total, now) - share, 0.0);
  total.recent_at = now;
  return total;
}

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
