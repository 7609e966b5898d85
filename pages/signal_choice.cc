#include "pages/signal_choice.h"

#include <algorithm>

namespace chirpgrid::pages {

int suspicion_of(const SignalRow& row) {
  if (row.label == Label::kCandidate) return 0;
  return row.flags.empty() && row.label != Label::kInterference ? 1 : 2;
}

void SignalChoice::add(const SignalRow& row) {
  const bool is_strong = static_cast<size_t>(count_++) < kMostListed;
  const bool is_labelled = row.label != Label::kNone && labelled_++ < kMostListed;
  const bool is_clear = suspicion_of(row) == 1 && clear_++ < kMostTop;
  if (is_strong || is_labelled || is_clear) rows_.push_back(row);
}

std::vector<SignalRow> SignalChoice::top(size_t most) const {
  std::vector<const SignalRow*> ranked;
  for (const SignalRow& row : rows_) ranked.push_back(&row);
  std::ranges::stable_sort(ranked, {}, [&](const SignalRow* row) {
    return std::min(suspicion_of(*row), row == rows_.data() ? 1 : 2);
  });
  std::vector<SignalRow> rows;
  for (size_t i = 0; i < std::min(most, ranked.size()); ++i) rows.push_back(*ranked[i]);
  return rows;
}

std::vector<SignalRow> SignalChoice::listed(size_t most, size_t top_count) const {
  const std::vector<SignalRow> best = top(top_count);
  std::vector<SignalRow> rows;
  for (const SignalRow& row : rows_) {
    if (rows.size() < most || (row.label != Label::kNone && rows.size() < 2 * most) ||
        std::ranges::count(best, row.id, &SignalRow::id) > 0) {
      rows.push_back(row);
    }
  }
  return rows;
}

}  // namespace chirpgrid::pages
