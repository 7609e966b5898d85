#pragma once

#include <chrono>
#include <optional>

namespace chirpgrid {

// One line on standard error, if that is a terminal. It is erased at the end.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  void show(double fraction_done);
  void erase() const;  // Until it is next shown.

 private:
  bool on_terminal_;
  // Time left is judged from the first report on, since a search may start slowly, or partly done.
  std::optional<double> first_fraction_;
  std::chrono::steady_clock::time_point first_time_;
};

}  // namespace chirpgrid
