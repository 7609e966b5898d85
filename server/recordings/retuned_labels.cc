#include "server/recordings/retuned_labels.h"

#include <algorithm>
#include <cmath>

#include "server/store/signals/labels.h"
#include "workunits/intake/request.h"

namespace chirpgrid::server {
namespace {

// The stream that holds the signal, or else the nearest.
size_t stream_of_label(const std::vector<Stream>& streams, const Signal& signal) {
  const auto distance = [&](const Stream& stream) {
    const double from_start_s = signal.time_s - stream.start_s;
    return std::pair(std::max({-from_start_s, from_start_s - stream.duration_s(), 0.0}),
                     std::abs(signal.frequency_hz - stream.center_frequency_hz));
  };
  return std::ranges::min_element(streams, {}, distance) - streams.begin();
}

// `sense` is -1 if the band has been turned round.
void retune_place(Signal& signal, const Stream& was, const Stream& is, double sense) {
  const double wider = is.sample_rate_hz / was.sample_rate_hz;
  // A filterbank's times do not follow from its band.
  const double longer = was.holds_spectra ? is.duration_s() / was.duration_s() : 1 / wider;
  for (double* time_s : {&signal.time_s, &signal.first_s, &signal.last_s}) {
    *time_s = is.start_s + (*time_s - was.start_s) * longer;
  }
  signal.frequency_hz =
      is.center_frequency_hz + (signal.frequency_hz - was.center_frequency_hz) * wider * sense;
  signal.drift_hz_per_s *= sense * wider / longer;
  signal.frequency_error_hz *= wider;
  signal.drift_error_hz_per_s *= wider / longer;
  signal.resolution_hz *= wider;
}

}  // namespace

void retune_labels(sqlite::Database& db, const store::RecordingRow& stored,
                   const SearchToQueue& job, RecordingId heir) {
  std::vector<Stream> was;
  for (const auto& [id, stream] : store::streams_of(db, stored.id)) was.push_back(stream);
  const std::vector<Stream>& is = job.recording.description().streams;
  const bool is_turned =
      parse_reading_options(stored.read_options).swap_iq != job.request.reading.swap_iq;
  for (store::StoredLabel& label : store::labels_of(db, stored.id)) {
    label.recording = heir;
    // Where the samples are now cut into other segments, no stream says where a signal has gone.
    if (was.size() == is.size()) {
      const size_t stream = stream_of_label(was, label.place);
      retune_place(label.place, was[stream], is[stream], is_turned ? -1 : 1);
    }
    store::move_label(db, label);
  }
}

}  // namespace chirpgrid::server
