#pragma once

#include <thread>

#include "server/store/core.h"
#include "server/validation/check_pool.h"

namespace chirpgrid::server {

// Once a second, until it is destroyed: expires leases, purges, goes on with long reversals, sums
// up new credit by time, drops checked uploads, and looks for checks that were put off.
class Housekeeper {
 public:
  Housekeeper(Core& core, CheckPool& checks);

 private:
  std::jthread thread_;
};

}  // namespace chirpgrid::server
