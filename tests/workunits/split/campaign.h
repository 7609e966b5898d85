// Takes recordings through the real programs: gpuserver add, a client, and gpuserver export.

#pragma once

#include <string>
#include <vector>

#include "tests/support/temp_folder.h"
#include "tests/workunits/split/made_up_stream.h"
#include "workunits/split/search_settings.h"

namespace chirpgrid {

struct ExportedSignal {
  std::string type;
  double frequency_hz = 0;
  double drift_hz_per_s = 0;
  double time_s = 0;
};

// Its methods throw std::runtime_error if a program fails.
class Campaign {
 public:
  // Of the settings, it passes on the maximum drift and the false alarms.
  void add(const Stream& stream, const IqSamples& samples, const SearchSettings& settings);

  // `device` is as gpuclient's --device.
  [[nodiscard]] std::vector<ExportedSignal> search(const std::string& device) const;

 private:
  [[nodiscard]] std::vector<std::string> server_command(std::vector<std::string> words) const;

  TempFolder folder_;
  int recordings_ = 0;
};

}  // namespace chirpgrid
