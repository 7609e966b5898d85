#pragma once

#include <chrono>
#include <functional>
#include <random>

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

// With the real clock, and random numbers that nobody can predict.
inline Context live_context(sqlite::Database& db, const Policy& policy) {
  return {db, policy, std::chrono::system_clock::now(), [] {
            thread_local std::random_device entropy;
            return entropy() / (std::random_device::max() + 1.0);
          }};
}

}  // namespace chirpgrid::server
