// Times the reading of a filterbank, as a search does it: all spectra of one band after another.
//
//   spectra_bench FILE [THREADS [CHANNELS_IN_A_BAND]]

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <utility>

#include "workunits/recordings/recording.h"

namespace chirpgrid {
namespace {

constexpr int64_t kMarginChannels = 512;
constexpr int64_t kMostValuesAtOnce = 1 << 23;

void read_bands(const Recording& recording, int64_t band_channels, std::atomic<int64_t>& next) {
  const SpectraShape& shape = *recording.description().spectra;
  std::vector<float> powers;
  for (int64_t band = 0; (band = next.fetch_add(band_channels)) < shape.channels;) {
    const int64_t first = std::max<int64_t>(band - kMarginChannels, 0);
    const int64_t width = std::min(band + band_channels + kMarginChannels, shape.channels) - first;
    const int64_t height = std::clamp<int64_t>(kMostValuesAtOnce / width, 1, shape.spectra);
    powers.resize(static_cast<size_t>(height * width));
    for (int64_t s = 0; s < shape.spectra; s += height)
      recording.spectra()->read({s, std::min(height, shape.spectra - s)}, {first, width}, powers);
  }
}

void run_bench(const char* path, int threads, int64_t band_channels) {
  auto last = std::chrono::steady_clock::now();
  const auto report = [&](const std::string& step) {
    const auto before = std::exchange(last, std::chrono::steady_clock::now());
    fmt::print("{:9.4f} s  {}\n", std::chrono::duration<double>(last - before).count(), step);
  };
  const auto recording = std::move(open_recordings(path).front());
  report("open");
  if (recording->spectra() == nullptr) throw std::runtime_error("it is no filterbank");
  report("fingerprint " + fingerprint(*recording));
  std::atomic<int64_t> next = 0;
  std::vector<std::future<void>> readers(static_cast<size_t>(threads));
  for (auto& reader : readers)
    reader = std::async(std::launch::async, [&] { read_bands(*recording, band_channels, next); });
  for (auto& reader : readers) reader.get();
  report("read");
}

}  // namespace
}  // namespace chirpgrid

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error("usage: spectra_bench FILE [THREADS [CHANNELS]]");
  chirpgrid::run_bench(argv[1], argc > 2 ? std::stoi(argv[2]) : 1,
                       argc > 3 ? std::stoll(argv[3]) : 1 << 17);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
