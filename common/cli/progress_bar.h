#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace chirpgrid {

// One line on standard error that a terminal redraws, and that is erased at the end.
class ProgressBar {
 public:
  // Where standard error is a log, a bar that has a title writes a line every ten seconds.
  explicit ProgressBar(std::string title = "") : title_(std::move(title)) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  void show(double fraction_done);
  void erase() const;  // Until it is next shown.

 private:
  std::string title_;
  // Time left is judged from the first report on, since work may start slowly, or partly done.
  std::optional<double> first_fraction_;
  std::chrono::steady_clock::time_point first_time_;
  std::chrono::steady_clock::time_point shown_at_;
};

}  // namespace chirpgrid
