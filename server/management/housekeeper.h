#pragma once

#include <thread>

#include "server/store/committer.h"
#include "server/validation/check_pool.h"

namespace chirpgrid::server {

// Once a second until the thread is stopped, it expires leases, purges old rows, goes on with long
// reversals, sums up new credit by time, drops checked uploads, and resumes postponed checks.
std::jthread start_housekeeping(store::Committer& committer, CheckPool& checks);

}  // namespace chirpgrid::server
