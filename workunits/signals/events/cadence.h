// A cadence's scans and their signals, on one axis of time.

#pragma once

#include <span>
#include <vector>

#include "workunits/signals/events/scan_archive.h"

namespace chirpgrid::events {

// A signal as a point of a track. Its times count from the start of the cadence.
struct Mark {
  SignalId id{};
  size_t part = 0;  // Of its scan.
  double time_s = 0;
  double frequency_hz = 0;
  double drift_hz_per_s = 0;
  double frequency_error_hz = 0;
  double drift_error_hz_per_s = 0;
  TimeSpan seen{};
  double power = 0;
  double cn0_hz = 0;
  bool is_dc = false;  // The instrument made it, so it is in no track.

  [[nodiscard]] double frequency_at(double when_s) const {
    return frequency_hz + drift_hz_per_s * (when_s - time_s);
  }
};

struct ScanPart : CadenceRecording {
  double start_s = 0;
  RecordedBand band{};
};

// One pointing. A telescope may record it as a file for each part of the band.
struct Scan {
  TimeSpan span;
  bool off_target = false;
  std::vector<ScanPart> parts;
  std::vector<Mark> marks;  // By frequency.

  [[nodiscard]] std::span<const Mark> marks_within(RecordedBand band) const;
  // The one that holds the frequency in the finest channels, or else the nearest.
  [[nodiscard]] size_t part_for(double frequency_hz) const;
};

struct Cadence {
  std::vector<Scan> scans;        // In order of time.
  std::vector<size_t> on_target;  // Their indices.
  double timing_error_s = 0;      // Of a scan's start.
  double span_s = 0;
};

// Unless all the recordings have starts, they are taken to go on and off target by turns, in the
// order of their ids and with gaps that are not known.
Cadence read_cadence(Catalogue& catalogue, std::vector<CadenceRecording> recordings);

}  // namespace chirpgrid::events
