#include <algorithm>
#include <cmath>

#include "common/text.h"
#include "workunits/cutouts/cut_files.h"
#include "workunits/recordings/observatories.h"

namespace chirpgrid {
namespace {

class SigprocWriter {
 public:
  void text(std::string_view word) {
    number(static_cast<int32_t>(word.size()));
    bytes_ += word;
  }
  template <class T>
  void field(std::string_view key, T value) {
    text(key);
    number(value);
  }
  template <class T>
  void number(T value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }
  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// As hhmmss.s or ddmmss.s.
double packed_angle(double angle) {
  const int64_t microseconds = std::llround(std::abs(angle) * 3600e6);
  const int64_t minutes = microseconds / 60'000'000;
  const int64_t whole = minutes / 60 * 10'000 + minutes % 60 * 100;
  return std::copysign(
      static_cast<double>(whole) + static_cast<double>(microseconds % 60'000'000) / 1e6, angle);
}

// blimpy reads only ASCII, and SIGPROC's own programs take 80 bytes.
std::string sigproc_source_name(const SignalRow& row) {
  std::string name = cleaned(row.source.empty() ? "unknown" : row.source, 79);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter > '~'; }, '_');
  return name;
}

}  // namespace

// What is not known is 0, since other programs need every key.
std::string sigproc_file(const CutSpectra& cut, const SignalRow& row,
                         const std::optional<Observatory>& observatory) {
  constexpr double kUnixEpochAsMjd = 40587;
  const SpectraShape& shape = cut.shape;
  const double highest_hz =
      shape.lowest_hz + static_cast<double>(shape.channels - 1) * shape.channel_hz;
  SigprocWriter file;
  file.text("HEADER_START");
  file.field<int32_t>("telescope_id", sigproc_id_of(observatory));
  file.field<int32_t>("machine_id", 0);
  file.field<int32_t>("data_type", 1);
  file.field<int32_t>("barycentric", row.is_barycentric ? 1 : 0);
  file.text("source_name");
  file.text(sigproc_source_name(row));
  file.field("src_raj", packed_angle(row.right_ascension_hours.value_or(0)));
  file.field("src_dej", packed_angle(row.declination_degrees.value_or(0)));
  file.field("tstart", row.start ? kUnixEpochAsMjd +
                                       (row.start->time_since_epoch().count() + cut.start_s) / 86400
                                 : 0);
  file.field("tsamp", shape.spectrum_s);
  file.field("fch1", (shape.stored_falling ? highest_hz : shape.lowest_hz) / 1e6);
  file.field("foff", (shape.stored_falling ? -1 : 1) * shape.channel_hz / 1e6);
  file.field("nchans", static_cast<int32_t>(shape.channels));
  file.field<int32_t>("nifs", 1);
  file.field<int32_t>("nbits", 32);
  file.text("HEADER_END");
  for (int64_t spectrum = 0; spectrum < shape.spectra; ++spectrum) {
    for (int64_t i = 0; i < shape.channels; ++i) {
      file.number(cut.powers[spectrum * shape.channels +
                             (shape.stored_falling ? shape.channels - 1 - i : i)]);
    }
  }
  return file.take();
}

}  // namespace chirpgrid
