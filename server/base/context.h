#pragma once

#include <cstdint>
#include <functional>

#include "common/sqlite.h"
#include "server/base/policy.h"

namespace chirpgrid::server {

// All that one step of the server may use. The caller has opened a write transaction, and rolls it
// back if the step throws.
struct Context {
  sqlite::Database& db;
  const Policy& policy;
  Time now;
  std::function<double()> chance;  // Uniform in [0, 1).
};

}  // namespace chirpgrid::server
