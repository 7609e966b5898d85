#pragma once

#include <string>

namespace chirpgrid {

struct AnalyzeOptions {
  std::string unit_file;
  std::string output_file;  // Or none.
  std::string device = "auto";
  unsigned threads = 0;  // For one on each core.
  bool json = false;
};

// Searches the unit, prints the result and writes it.
void analyze(const AnalyzeOptions& options);

// The file's extension, in lower case. Throws std::invalid_argument if no analysis writes such
// files.
std::string result_format_of(const std::string& output_file);

}  // namespace chirpgrid
