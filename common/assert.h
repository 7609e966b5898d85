// Invariants, which hold in release builds too. Bad input and failed I/O throw instead.

#pragma once

#include <cstdio>
#include <cstdlib>

namespace chirpgrid {

[[noreturn]] inline void fail_assertion(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "%s:%d: broken invariant: %s\n", file, line, condition);
  std::abort();
}

}  // namespace chirpgrid

#define CHIRPGRID_ASSERT(condition) \
  ((condition) ? void() : ::chirpgrid::fail_assertion(#condition, __FILE__, __LINE__))
