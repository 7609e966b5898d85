// Takes one narrow band out of a stream, by overlap and save: a long FFT, the few bins around the
// band with a smooth taper at their edges, and a short inverse FFT. The filter has no delay, and
// leaves a tone its amplitude.

#pragma once

#include <complex>
#include <vector>

#include "workunits/recordings/stream.h"
#include "workunits/signals/catalogue.h"

namespace chirpgrid {

class DownConverter {
 public:
  // If the band is over about half of the stream's, the samples pass unchanged.
  DownConverter(const Stream& source, RecordedBand wanted);

  // All that it could give. Its sample 0 is at the time of the source's.
  [[nodiscard]] const Stream& output() const { return output_; }
  [[nodiscard]] RecordedBand flat_band() const;

  // The source's samples that these of the output need.
  [[nodiscard]] SampleRange input_of(SampleRange range) const;
  // `reader` gives input_of(range).
  [[nodiscard]] std::vector<std::complex<float>> run(SampleRange range, StreamReader& reader) const;

 private:
  [[nodiscard]] std::vector<float> bin_gains() const;

  Stream source_;
  Stream output_;
  int64_t decimation_ = 1;  // A power of two.
  int64_t center_bin_ = 0;  // Of the long FFT.
};

}  // namespace chirpgrid
