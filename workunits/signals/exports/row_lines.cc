#include "workunits/signals/exports/row_lines.h"

#include "common/parallel.h"

namespace chirpgrid {

void for_each_line(const SignalExport& job,
                   const std::function<std::string(const SignalRow&)>& line_of,
                   const std::function<void(const std::string&)>& write) {
  constexpr size_t kRowsAtOnce = 8192;
  std::vector<SignalRow> rows;
  const auto write_rows = [&] {
    std::vector<std::string> lines(rows.size());
    in_parallel(rows.size(), kLeastRowsAThread, [&](size_t first, size_t end) {
      for (size_t i = first; i < end; ++i) lines[i] = line_of(rows[i]);
    });
    for (const std::string& line : lines) write(line);
    rows.clear();
  };
  for_each_signal(job.catalogue, job.query, [&](const SignalRow& row) {
    rows.push_back(row);
    if (rows.size() == kRowsAtOnce) write_rows();
  });
  write_rows();
}

}  // namespace chirpgrid
