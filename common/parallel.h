#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <future>
#include <vector>

#include "common/environment.h"

namespace chirpgrid {

// Shares the indices below `count` out between the cores, as ranges of at least `least` each, and
// waits for them all. With too few for two ranges it starts no thread. It passes on what one
// throws.
inline void in_parallel(size_t count, size_t least,
                        const std::function<void(size_t first, size_t end)>& work) {
  const size_t parts =
      count < 2 * least ? 1 : std::min<size_t>(count / least, std::min(usable_cores(), 16U));
  std::vector<std::future<void>> others;
  for (size_t part = 1; part < parts; ++part) {
    others.push_back(
        std::async(std::launch::async, work, count * part / parts, count * (part + 1) / parts));
  }
  work(0, count / parts);
  for (std::future<void>& other : others) other.get();
}

}  // namespace chirpgrid
