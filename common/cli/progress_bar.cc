#include "common/cli/progress_bar.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "common/durations.h"
#include "common/os.h"

namespace chirpgrid {

void ProgressBar::erase() const {
  if (first_fraction_ && is_terminal(stderr)) std::fputs("\r\x1b[K", stderr);
}

void ProgressBar::show(double fraction_done) {
  constexpr int kBarColumns = 30;
  const bool on_terminal = is_terminal(stderr);
  const auto now = std::chrono::steady_clock::now();
  if (!first_fraction_) {
    first_fraction_ = fraction_done;
    first_time_ = now;
    if (!on_terminal) shown_at_ = now;
  }
  if (now - shown_at_ < std::chrono::milliseconds(on_terminal ? 50 : 10'000)) return;
  shown_at_ = now;
  std::string line = fmt::format("{:.0f}%", 100 * fraction_done);
  if (const double gained = fraction_done - *first_fraction_; gained > 0) {
    line += ", " + duration_text((now - first_time_) * (1 - fraction_done) / gained) + " left";
  }
  // The bar has no title, since a line that wraps cannot be redrawn.
  const std::string filled(std::lround(std::clamp(fraction_done, 0.0, 1.0) * kBarColumns), '#');
  line = on_terminal ? fmt::format("\r[{:.<{}}] {}\x1b[K", filled, kBarColumns, line)
                     : title_ + ": " + line + '\n';
  if (on_terminal || !title_.empty()) std::fputs(line.c_str(), stderr);
}

}  // namespace chirpgrid
