#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>

namespace chirpgrid {

// Faulting 16 MiB in by small pages takes as long as decoding it. This is only advice. It is apart
// from os.h so that the workers need not link what that does.
inline void prefer_huge_pages(void* memory, size_t size_bytes) {
  constexpr size_t kPageBytes = 2 << 20;
  if (std::align(kPageBytes, kPageBytes, memory, size_bytes) != nullptr) {
    madvise(memory, size_bytes, MADV_HUGEPAGE);
  }
}

}  // namespace chirpgrid
