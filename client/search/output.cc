#include "client/search/output.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <new>
#include <stdexcept>
#include <system_error>

#include "common/files.h"
#include "common/text.h"
#include "workunits/signals/coverage/reports.h"

namespace chirpgrid {
namespace {

void print_rows_as(RowFormat format, const SignalExport& job, int64_t rows) {
  if (format == RowFormat::kTable) return export_table(job, rows);
  if (format == RowFormat::kCsv) return export_csv(job);
  if (format == RowFormat::kJson) return export_json(job);
  if (!export_dat(job)) {
    fmt::print(stderr,
               "gpuclient: these signals are of several observations, so the header names none. "
               "turboSETI wants a file for each\n");
  }
}

void save_rows_as(RowFormat format, SignalExport job, int64_t rows, const std::string& file) {
  char* text = nullptr;
  size_t size = 0;
  job.out = open_memstream(&text, &size);
  if (job.out == nullptr) throw std::bad_alloc();
  const absl::Cleanup free_text = [&] {
    std::fclose(job.out);
    std::free(text);
  };
  print_rows_as(format, job, rows);
  if (std::fflush(job.out) != 0) throw std::bad_alloc();

  // Ctrl-C waits for a moment, or it could leave the temporary file behind.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  const absl::Cleanup unblock = [&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); };
  write_file_atomically(file, {text, size});
}

}  // namespace

RowFormat row_format_of(const std::string& file) {
  const std::string ending = fold_case(std::filesystem::path(file).extension().string());
  if (ending == ".csv") return RowFormat::kCsv;
  if (ending == ".json") return RowFormat::kJson;
  if (ending == ".dat") return RowFormat::kDat;
  throw std::invalid_argument(file + " must end in .csv, .json or .dat");
}

void write_rows(Catalogue& catalogue, int64_t rows, const WorkTally& work, RowFormat format,
                const std::string& file) {
  const SignalQuery all;
  const SignalExport job{catalogue, all, work};
  if (file.empty()) {
    print_rows_as(format, job, rows);
  } else {
    try {
      save_rows_as(format, job, rows, file);
    } catch (const std::system_error&) {
      print_rows_as(format, job, rows);  // A full disk should not cost the whole search.
      throw;
    }
  }
  // After the rows, where a person at a terminal sees them.
  std::fflush(stdout);
  if (format != RowFormat::kTable) {
    for (const SearchCoverage& search : work.searches)
      fmt::print(stderr, "{}\n", search_text(search));
  }
  for (const std::string& caveat : caveats(work)) fmt::print(stderr, "gpuclient: {}\n", caveat);
  if (file.empty()) return;
  fmt::print(stderr, "Wrote {} signal{} to {}.\n", rows, rows == 1 ? "" : "s", printable(file));
}

}  // namespace chirpgrid
