#include "server/commands/progress_line.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include "common/durations.h"

namespace chirpgrid::server {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";

}  // namespace

ProgressLine::ProgressLine(std::string title)
    : title_(std::move(title)), on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressLine::~ProgressLine() {
  if (on_terminal_ && shown_at_ != started_at_) std::fputs(kClearLine, stderr);
}

void ProgressLine::show(double share_done) {
  if (first_share_ < 0) first_share_ = share_done;
  const Clock::time_point now = Clock::now();
  if (now - shown_at_ < std::chrono::milliseconds(on_terminal_ ? 200 : 10'000) ||
      share_done <= first_share_)
    return;
  shown_at_ = now;
  const double elapsed_s = std::chrono::duration<double>(now - started_at_).count();
  const std::string state =
      fmt::format("{:.0f}%, {} left", 100 * share_done,
                  duration_text(elapsed_s * (1 - share_done) / (share_done - first_share_)));
  // A long title would wrap, and the line could not be redrawn.
  fmt::print(stderr, "{}", on_terminal_ ? kClearLine + state : title_ + ": " + state + "\n");
}

std::string rough_size(double bytes) {
  for (const char* unit : {"KiB", "MiB", "GiB"}) {
    bytes /= 1024;
    if (bytes < 1000) return fmt::format("{:.1f} {}", bytes, unit);
  }
  return fmt::format("{:.1f} TiB", bytes / 1024);
}

}  // namespace chirpgrid::server
