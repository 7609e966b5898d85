#include <numeric>

#include "workunits/analysis.h"
#include "workunits/seti/signals/profiles.h"
#include "workunits/seti/signals/result_reader.h"

namespace chirpgrid {
namespace {

// The spectra that the search made the detection from.
std::vector<uint32_t> spectra_of_detection(const SetiCutout& cutout) {
  const v1::SetiRecord& d = cutout.record;
  const LengthPlan& length = cutout.plan.length_of(d.pair());
  uint32_t first = d.position();
  uint32_t count = 1;
  if (d.type() == v1::Detection::TRIPLET) {
    first = length.chunks.start(d.position());
    return {first + d.triplet().first(), first + d.triplet().middle(), first + d.triplet().last()};
  }
  if (d.type() == v1::Detection::PULSE) {
    first = length.chunks.start(d.position());
    count = length.chunks.length;
  } else if (d.type() == v1::Detection::GAUSSIAN) {
    const GaussianPlan& shape = cutout.plan.gaussians;
    const uint32_t run = length.spectra / shape.series_length;
    first = (d.position() - shape.half_width) * run;
    count = std::min((2 * shape.half_width + 1) * run, length.spectra - first);
  }
  std::vector<uint32_t> spectra(count);
  std::iota(spectra.begin(), spectra.end(), first);
  return spectra;
}

std::vector<uint32_t> starts_of_spectra(const SetiCutout& cutout) {
  if (cutout.is_strong) return spectra_of_strong_signal(cutout);
  std::vector<uint32_t> starts = spectra_of_detection(cutout);
  for (uint32_t& start : starts) start *= cutout.detection.fft_length();
  return starts;
}

}  // namespace

SignalPictures SetiResultReader::draw(const SignalToDraw& source) const {
  const v1::Unit& settings = source.unit.settings;
  SetiCutout cutout{make_cutout(*this, source), settings, make_plan(settings), {}};
  if (!cutout.is_strong) {
    cutout.record = parse_message<v1::Result>(source.unit.records)
                        .detections(static_cast<int>(source.detection));
  }
  SignalPictures pictures{.why_missing = "", .profile = draw_profile(cutout)};
  if (cutout.samples.empty()) return pictures;
  pictures.waterfall = draw_waterfall(cutout);
  pictures.spectra = draw_spectra(cutout, starts_of_spectra(cutout));
  return pictures;
}

}  // namespace chirpgrid
