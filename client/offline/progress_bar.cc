#include "client/offline/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>

namespace chirpgrid {
namespace {

constexpr int kBarColumns = 30;

void redraw_line(const std::string& text) { std::fputs(("\r" + text + "\x1b[K").c_str(), stderr); }

}  // namespace

ProgressBar::ProgressBar() : on_terminal_(isatty(STDERR_FILENO) == 1) {}

void ProgressBar::erase() const {
  if (first_fraction_) redraw_line("");
}

void ProgressBar::show(double fraction_done) {
  if (!on_terminal_) return;
  const auto now = std::chrono::steady_clock::now();
  if (!first_fraction_) {
    first_fraction_ = fraction_done;
    first_time_ = now;
  }
  const std::string filled(std::lround(std::clamp(fraction_done, 0.0, 1.0) * kBarColumns), '#');
  std::string line = fmt::format("[{:.<{}}] {:3.0f}%", filled, kBarColumns, 100 * fraction_done);
  if (fraction_done > *first_fraction_) {
    const std::chrono::duration<double> elapsed = now - first_time_;
    const auto left_s =
        std::lround(elapsed.count() * (1 - fraction_done) / (fraction_done - *first_fraction_));
    line += fmt::format("  {}:{:02} left", left_s / 60, left_s % 60);
  }
  redraw_line(line);
}

}  // namespace chirpgrid
