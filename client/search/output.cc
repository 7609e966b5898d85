#include "client/search/output.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <new>
#include <stdexcept>
#include <system_error>

#include "common/files.h"
#include "common/held_signals.h"
#include "common/text.h"
#include "workunits/signals/coverage/reports.h"
#include "workunits/signals/exports/export_events.h"

namespace chirpgrid {
namespace {

using Printer = std::function<void(std::FILE*)>;

void save_printed(const Printer& print, const std::string& file) {
  char* text = nullptr;
  size_t size = 0;
  std::FILE* out = open_memstream(&text, &size);
  if (out == nullptr) throw std::bad_alloc();
  const absl::Cleanup free_text = [&] {
    std::fclose(out);
    std::free(text);
  };
  print(out);
  if (std::fflush(out) != 0) throw std::bad_alloc();
  save_uninterrupted(file, {text, size});
}

void deliver(const Printer& print, std::string_view noun, int64_t rows, const WorkTally& work,
             bool tells_of_work, const std::string& file) {
  if (file.empty()) {
    print(stdout);
  } else {
    try {
      save_printed(print, file);
    } catch (const std::system_error&) {
      print(stdout);  // A full disk should not cost the whole search.
      throw;
    }
  }
  // After the rows, where a person at a terminal sees them.
  std::fflush(stdout);
  if (!tells_of_work) {
    for (const SearchCoverage& search : work.searches)
      fmt::print(stderr, "{}\n", search_text(search));
  }
  for (const std::string& caveat : caveats(work, true))
    fmt::print(stderr, "gpuclient: {}\n", caveat);
  if (file.empty()) return;
  fmt::print(stderr, "Wrote {} {}{} to {}.\n", rows, noun, rows == 1 ? "" : "s", printable(file));
}

}  // namespace

void save_uninterrupted(const std::string& file, std::string_view content) {
  const HeldSignals held;
  write_file_atomically(file, content);
}

std::string row_format_of(const std::string& file) {
  const std::string ending = fold_case(std::filesystem::path(file).extension().string());
  if (ending == ".csv" || ending == ".json" || ending == ".dat") return ending.substr(1);
  throw std::invalid_argument(file + " must end in .csv, .json or .dat");
}

void write_rows(Catalogue& catalogue, int64_t rows, const WorkTally& work,
                const std::string& format, const std::string& file) {
  const auto print = [&](std::FILE* out) {
    const std::string warning = export_signals({catalogue, {}, work, out}, format);
    if (!warning.empty()) fmt::print(stderr, "gpuclient: {}\n", warning);
  };
  deliver(print, "signal", rows, work, format == "table", file);
}

void write_events(std::span<const Event> events, const WorkTally& work, const std::string& format,
                  const std::string& file) {
  deliver([&](std::FILE* out) { export_events(events, format, out); }, "event", std::ssize(events),
          work, false, file);
}

void show_events(std::span<const Event> events, const std::string& format_of_rows) {
  std::FILE* out = format_of_rows == "table" ? stdout : stderr;
  fmt::print(out, "\n");
  export_events(events, "table", out);
}

}  // namespace chirpgrid
