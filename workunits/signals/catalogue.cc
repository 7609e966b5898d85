#include "workunits/signals/catalogue.h"

#include <limits>
#include <utility>

#include "workunits/signals/flags/flagger.h"

namespace chirpgrid {

void for_each_signal(Catalogue& catalogue, SignalQuery query,
                     const std::function<void(const SignalRow&)>& visit) {
  int64_t to_skip = 0;
  int64_t wanted = query.limit.value_or(std::numeric_limits<int64_t>::max());
  if (wanted <= 0) return;
  if (query.filters_by_flags()) {
    to_skip = std::exchange(query.offset, 0);
    query.limit.reset();
  }
  Flagger flagger(catalogue);
  catalogue.scan(query, [&](UnflaggedSignal& signal) {
    if (!flagger.flag(signal, query) || to_skip-- > 0) return true;
    visit(signal.row);
    return --wanted > 0;
  });
}

std::vector<SignalRow> list_signals(Catalogue& catalogue, const SignalQuery& query) {
  std::vector<SignalRow> rows;
  for_each_signal(catalogue, query, [&](const SignalRow& row) { rows.push_back(row); });
  return rows;
}

}  // namespace chirpgrid
