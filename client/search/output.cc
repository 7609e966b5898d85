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

void print_rows_as(const std::string& format, const SignalExport& job) {
  const std::string warning = export_signals(job, format);
  if (!warning.empty()) fmt::print(stderr, "gpuclient: {}\n", warning);
}

void save_rows_as(const std::string& format, SignalExport job, const std::string& file) {
  char* text = nullptr;
  size_t size = 0;
  job.out = open_memstream(&text, &size);
  if (job.out == nullptr) throw std::bad_alloc();
  const absl::Cleanup free_text = [&] {
    std::fclose(job.out);
    std::free(text);
  };
  print_rows_as(format, job);
  if (std::fflush(job.out) != 0) throw std::bad_alloc();
  save_uninterrupted(file, {text, size});
}

}  // namespace

void save_uninterrupted(const std::string& file, std::string_view content) {
  // Ctrl-C waits for a moment, or it could leave the temporary file behind.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  const absl::Cleanup unblock = [&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); };
  write_file_atomically(file, content);
}

std::string row_format_of(const std::string& file) {
  const std::string ending = fold_case(std::filesystem::path(file).extension().string());
  if (ending == ".csv" || ending == ".json" || ending == ".dat") return ending.substr(1);
  throw std::invalid_argument(file + " must end in .csv, .json or .dat");
}

void write_rows(Catalogue& catalogue, int64_t rows, const WorkTally& work,
                const std::string& format, const std::string& file) {
  const SignalQuery all;
  const SignalExport job{catalogue, all, work};
  if (file.empty()) {
    print_rows_as(format, job);
  } else {
    try {
      save_rows_as(format, job, file);
    } catch (const std::system_error&) {
      print_rows_as(format, job);  // A full disk should not cost the whole search.
      throw;
    }
  }
  // After the rows, where a person at a terminal sees them.
  std::fflush(stdout);
  if (format != "table") {
    for (const SearchCoverage& search : work.searches)
      fmt::print(stderr, "{}\n", search_text(search));
  }
  for (const std::string& caveat : caveats(work, true))
    fmt::print(stderr, "gpuclient: {}\n", caveat);
  if (file.empty()) return;
  fmt::print(stderr, "Wrote {} signal{} to {}.\n", rows, rows == 1 ? "" : "s", printable(file));
}

}  // namespace chirpgrid
