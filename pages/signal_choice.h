// Which of a recording's signals its page lists, and which it plots.

#pragma once

#include <vector>

#include "workunits/signals/catalogue.h"

namespace chirpgrid::pages {

// It keeps a bounded number of rows, however many it is given.
class SignalChoice {
 public:
  // The strongest must come first.
  void add(const SignalRow& row);

  [[nodiscard]] int64_t count() const { return count_; }
  // Those most worth a look come first: the candidates, the strongest, those that nothing marks as
  // interference, and the rest.
  [[nodiscard]] std::vector<SignalRow> top(size_t most) const;
  // So many of the strongest, and then those among the top and as many that have labels.
  [[nodiscard]] std::vector<SignalRow> listed(size_t most, size_t top_count) const;

  static constexpr size_t kMostListed = 1000;
  static constexpr size_t kMostTop = 10;

 private:
  std::vector<SignalRow> rows_;
  int64_t count_ = 0;
  size_t labelled_ = 0;
  size_t clear_ = 0;
};

// 0 for a candidate, 1 if nothing marks it as interference, or else 2.
int suspicion_of(const SignalRow& row);

}  // namespace chirpgrid::pages
