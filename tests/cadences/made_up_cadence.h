// The files of a cadence, with transmitters whose right answers are known.

#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace chirpgrid {

struct Transmitter {
  // Above MadeUpCadence::low_hz, by the time since the cadence's start.
  std::function<double(double time_s, int scan)> frequency_hz;
  std::vector<double> cn0_hz;  // In each scan, over and over.
};

// Its line passes `middle_hz` at `middle_s`.
Transmitter on_a_line(double middle_hz, double middle_s, double drift_hz_per_s,
                      std::vector<double> cn0_hz);
// In each scan it is moved by the next of these offsets, over and over.
Transmitter shifted(Transmitter transmitter, std::vector<double> offsets_hz);

// Its scans are of `target`, B, `target`, C, `target`, D, and so on. Its filterbanks are like Green
// Bank's finest, and its voltages are DADA files.
struct MadeUpCadence {
  bool of_voltages = false;
  int scans = 6;
  double scan_s = 292;
  double gap_s = 20;  // Scans start on whole seconds.
  double low_hz = 1420e6;
  double width_hz = 6000;
  std::string target = "A";
  double start_s = 0;  // After noon on 2023-02-25.
  uint64_t seed = 1;
  std::vector<Transmitter> transmitters{};

  [[nodiscard]] double start_of(int scan) const { return scan * (scan_s + gap_s); }
  [[nodiscard]] double middle_s() const { return start_of(scans) / 2; }

  // Gives the files' paths. Their names start with the target's and the scan's number.
  std::vector<std::string> write(const std::filesystem::path& folder) const;  // NOLINT(*-nodiscard)
};

}  // namespace chirpgrid
