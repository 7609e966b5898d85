// Takes recordings through the real programs: gpuserver add, a client, and gpuserver export.

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/temp_folder.h"
#include "tests/workunits/split/made_up_stream.h"
#include "workunits/seti/split/unit_search.h"

namespace chirpgrid {

struct ExportedSignal {
  std::string type;
  double frequency_hz = 0;  // From the centre.
  double drift_hz_per_s = 0;
  double time_s = 0;
  double power = 0;
  double period_s = 0;
  double resolution_hz = 0;
  std::optional<double> cn0_db_hz;  // Older programs do not give it.
  std::vector<std::string> flags;
  bool of_a_path = false;  // The tone search gave its row.

  [[nodiscard]] std::string describe() const;
};

using ExportedSignals = std::vector<ExportedSignal>;

struct CampaignOptions {
  std::string device;              // As gpuclient's --device.
  std::filesystem::path programs;  // If it is empty, those beside this program run.
  std::filesystem::path keep;      // If it is not empty, recordings and their contents stay there.
  bool narrowband_only = false;    // The tone search is switched off.
};

// Its methods throw std::runtime_error if a program fails.
class Campaign {
 public:
  explicit Campaign(CampaignOptions options) : options_(std::move(options)) {}

  // Of the settings, it passes on the maximum drift and the false alarms. `contents` are lines for
  // the text file beside a recording that is kept.
  void add(const Stream& stream, const IqSamples& samples, const SearchSettings& settings,
           const std::vector<std::string>& contents);

  // The rows of each recording, in the order of adding.
  [[nodiscard]] std::vector<ExportedSignals> search() const;

 private:
  [[nodiscard]] std::string program(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> server_command(std::vector<std::string> words) const;

  CampaignOptions options_;
  TempFolder folder_;
  size_t recordings_ = 0;
};

}  // namespace chirpgrid
