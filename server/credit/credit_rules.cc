#include "server/credit/credit_rules.h"

#include <algorithm>
#include <cmath>
#include <numbers>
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

}  // namespace chirpgrid::server
