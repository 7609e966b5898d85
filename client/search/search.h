// gpuclient search: from recordings to signals on this machine, by the steps that a server takes.
//
//   read, clean, split   -->   bounded queue   -->   search, check, merge   -->   link, flag, write
//   (this thread)                                    (the devices' threads)       (this thread)

#pragma once

#include <string>
#include <vector>

#include "workunits/intake/request.h"
#include "workunits/signals/catalogue.h"

namespace chirpgrid {

struct LocalSearchOptions {
  std::vector<std::string> paths;
  std::vector<std::string> off_target_paths;
  RecordingRequest request;
  std::vector<FrequencyMask> masks;
  std::string output_file;  // Or none.
  bool json = false;
  std::string device = "auto";
  unsigned threads = 0;  // For one on each core.
};

// Says whether every file could be searched. The others have a line each on standard error.
bool search_locally(const LocalSearchOptions& options);

}  // namespace chirpgrid
