// usage: compare_sah_for_tests EXPECTED.sah FOUND.sah

#include <cstdio>
#include <exception>

#include "common/files.h"
#include "tests/support/sah_comparison.h"

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::fputs("usage: compare_sah_for_tests EXPECTED.sah FOUND.sah\n", stderr);
    return 2;
  }
  constexpr size_t kMaxBytes = 1 << 28;
  const auto differences = chirpgrid::sah_differences(chirpgrid::read_file(argv[1], kMaxBytes),
                                                      chirpgrid::read_file(argv[2], kMaxBytes));
  for (const std::string& line : differences) std::puts(line.c_str());
  if (differences.empty()) std::puts("Every record matches.");
  return differences.empty() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
