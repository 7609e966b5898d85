// What follows from a check: acceptance and credit, replicas and trust, or reversal.

#pragma once

#include <set>
#include <vector>

#include "server/base/context.h"
#include "server/validation/check.h"

namespace chirpgrid::server {

// The oldest unchecked results, one a unit and none of a `busy` unit, so that each is compared with
// all that were accepted before it.
std::vector<CheckJob> next_check_jobs(const Context& context, const std::set<UnitId>& busy,
                                      int limit);

// It does nothing if the result was recalled in the meantime.
void settle_check(const Context& context, ResultId result, const CheckOutcome& outcome);

// Goes on with a reversal that was too long for one step.
void withdraw_doubtful_results(const Context& context);

// Takes back a result that is accepted or unchecked, with its credit and its device's trust, but
// without blame. Says whether it was still either.
bool recall_result(const Context& context, ResultId result);

}  // namespace chirpgrid::server
