#include "server/recordings/signal_samples.h"

#include <fmt/core.h>

#include "server/base/refusal.h"
#include "server/recordings/identity.h"
#include "server/signals/catalogue.h"
#include "server/store/signals/signal_units.h"
#include "server/store/work/units.h"
#include "workunits/formats/unit_samples.h"
#include "workunits/input_error.h"
#include "workunits/intake/request.h"
#include "workunits/split/recorded_samples.h"

namespace chirpgrid::server {
namespace {

std::unique_ptr<Recording> open_stored_recording(const store::RecordingRow& stored,
                                                 const std::string& path) {
  for (auto& recording : open_recordings(path, parse_reading_options(stored.read_options))) {
    if (seems_to_be(*recording, stored)) return std::move(recording);
  }
  throw InputError(path + " holds other samples than were added");
}

// Says no for the tone search's spectra of voltages. Throws Refusal if its samples are gone.
bool take_unit_samples(sqlite::Database& db, const store::DataFolder& folder, UnitId id,
                       const Signal& signal, SignalSamples& samples) {
  const store::MergeInput input = store::merge_input(db, id);
  SearchedUnit unit = parse_searched_unit(input);
  if (unit.settings.samples().encoding() == v1::Samples::SPECTRA_COMPLEX_INT8) return false;
  const std::string recorded =
      input.recorded_sha256 ? folder.load_samples(*input.recorded_sha256) : "";
  unit.settings.mutable_samples()->set_data(
      folder.load_samples(store::unit_input(db, id).samples_sha256));
  if (holds_spectra(unit.settings)) {
    samples.unit_powers = reader_of(unit).power_rows(unit, recorded);
    return !samples.unit_powers.empty();
  }
  Cutout cutout{};
  cutout.signal = signal;
  cutout.frame = unit.frame;
  cutout.band = unit.settings.band();
  cutout.duration_s = unit.settings.samples().count() / cutout.rate_hz();
  cutout.samples = recorded.empty() ? decode_samples(unit.settings.samples())
                                    : decode_recorded_samples(recorded);
  samples.unit_voltages = std::move(cutout);
  return true;
}

// Gives the reason if no unit serves.
std::string take_from_a_unit(sqlite::Database& db, const store::DataFolder& folder,
                             const SignalRow& row, SignalSamples& samples) {
  std::string reason = store::samples_were_freed(db, row.unit_id)
                           ? "The samples of its units have been freed"
                           : "Its units do not hold its samples as they were recorded";
  for (const UnitId id : store::units_holding(db, row)) {
    try {
      if (take_unit_samples(db, folder, id, row.signal, samples)) return "";
    } catch (const Refusal&) {
      reason = store::samples_were_freed(db, id)
                   ? "The samples of its units have been freed"
                   : "The samples of its unit are missing or damaged: run gpuserver check";
    }
  }
  return reason;
}

}  // namespace

SignalSamples samples_of_signal(sqlite::Database& db, const store::DataFolder& folder,
                                const SignalRow& row, const std::optional<std::string>& file) {
  SignalSamples samples;
  if (row.recording_id) {
    const store::RecordingRow stored = store::find_recording(db, *row.recording_id).value();
    try {
      samples.recording = open_stored_recording(stored, file.value_or(stored.path));
      samples.stream = store::stream_index_of(db, row.unit_id);
      return samples;
    } catch (const InputError& error) {
      if (file) throw;
      samples.why_not_the_file = error.what();
    }
  } else if (file) {
    throw std::runtime_error("--file names a recording, and this signal is of a unit file");
  }
  const std::string reason = take_from_a_unit(db, folder, row, samples);
  if (reason.empty()) return samples;
  if (!row.recording_id) throw std::runtime_error(reason);
  throw std::runtime_error(fmt::format("{}. {}. If the recording has moved, give --file",
                                       samples.why_not_the_file, reason));
}

}  // namespace chirpgrid::server
