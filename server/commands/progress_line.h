#pragma once

#include <chrono>
#include <string>

namespace chirpgrid::server {

// On standard error: one line that a terminal redraws, or for a log a new one every ten seconds.
class ProgressLine {
 public:
  explicit ProgressLine(std::string title);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(double share_done);

 private:
  using Clock = std::chrono::steady_clock;

  std::string title_;
  bool on_terminal_;
  Clock::time_point started_at_ = Clock::now();
  Clock::time_point shown_at_ = started_at_;
  double first_share_ = -1;  // Work that is resumed does not start at 0.
};

// Such as "3.2 GiB" and "5 min".
std::string rough_size(double bytes);

}  // namespace chirpgrid::server
