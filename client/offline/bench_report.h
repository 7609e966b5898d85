#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu/probe/device_choice.h"

namespace chirpgrid {

// One unit on one device.
struct BenchReport {
  std::string unit;
  Device device;
  uint32_t trials = 0;
  std::string trial_name;
  uint32_t detections = 0;
  bool overflow = false;
  std::vector<double> run_seconds;  // From samples in memory to the confirmed result.
  Measurements measured;            // Its stages are those of the last run.
  double host_cpu_cores = 0;        // Busy, on average.
  uint64_t host_memory_bytes = 0;
  std::optional<double> joules;  // For one run, by the card's own meter.

  [[nodiscard]] double median_seconds() const;
  // Time over baseline. An overflow has none: the baseline covers trials that were not searched.
  [[nodiscard]] std::optional<double> ratio() const;
};

std::string format_bench_tables(const std::vector<BenchReport>& reports);
std::string format_bench_json(const std::vector<BenchReport>& reports);

}  // namespace chirpgrid
