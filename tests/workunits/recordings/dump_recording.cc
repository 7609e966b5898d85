// Writes what the readers make of a file, for scripts/check-readers.sh: a line of JSON, and then
// the floats of each stream in turn, or the total powers. Masked samples are NaN.
//
//   dump_recording FILE [SAMPLE_RATE_HZ]

#include <iostream>
#include <nlohmann/json.hpp>

#include "workunits/recordings/recording.h"

namespace chirpgrid {
namespace {

template <class T>
void write_values(const std::vector<T>& values) {
  std::cout.write(reinterpret_cast<const char*>(values.data()),
                  std::ssize(values) * std::streamsize{sizeof(T)});
}

void dump_stream(StreamReader& reader) {
  for (SampleBlock block; !(block = reader.next()).samples.empty();) {
    std::vector samples(block.samples.begin(), block.samples.end());
    for (const SampleRange& range : block.masked)
      std::fill_n(samples.begin() + range.first, range.count, std::nanf(""));
    write_values(samples);
  }
}

void dump(Recording& recording) {
  const RecordingDescription& about = recording.description();
  std::cout << nlohmann::json{{"channels", about.channels},
                              {"polarisations", about.polarisations},
                              {"sample_rate_hz", about.sample_rate_hz},
                              {"low_hz", about.streams.front().low_hz()},
                              {"source_name", about.source_name},
                              {"start_utc", about.start ? format_utc(*about.start) : ""}}
            << '\n';
  if (const std::optional<SpectraShape>& shape = about.spectra) {
    std::vector<float> powers(static_cast<size_t>(shape->spectra * shape->channels));
    recording.spectra()->read({0, shape->spectra}, {0, shape->channels}, powers);
    return write_values(powers);
  }
  for (size_t i = 0; i < about.streams.size(); ++i)
    dump_stream(*recording.read(i, {0, about.streams[i].samples}));
}

}  // namespace
}  // namespace chirpgrid

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error("usage: dump_recording FILE [SAMPLE_RATE_HZ]");
  chirpgrid::RecordingOptions options;
  if (argc > 2) options.sample_rate_hz = std::stod(argv[2]);
  chirpgrid::dump(*chirpgrid::open_recordings(argv[1], options).front());
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
