#include "tests/workunits/recordings/random_recordings.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <stdexcept>

#include <span>
#include "tests/workunits/recordings/made_up_files.h"
#include "tests/workunits/recordings/made_up_filterbanks.h"
#include "workunits/recordings/recording.h"

namespace chirpgrid {
namespace {

template <class T>
T one_of(std::mt19937& random, std::initializer_list<T> choices) {
  return choices.begin()[random() % choices.size()];
}

struct Encoding {
  int bits = 16;
  bool is_float = false;
  bool big_endian = false;
};

// Appends one part of a sample of noise, and returns its value as a reader scales it.
float append_part(std::string& bytes, Encoding encoding, std::mt19937& random) {
  const float part = std::clamp(std::normal_distribution<float>(0, 0.2F)(random), -0.9F, 0.9F);
  const auto code = static_cast<int32_t>(std::ldexp(part, encoding.bits - 1));
  std::string stored = encoding.is_float ? bytes_of<float>({part})
                                         : bytes_of<int32_t>({code}).substr(0, encoding.bits / 8);
  if (encoding.big_endian) std::ranges::reverse(stored);
  bytes += stored;
  return encoding.is_float ? part : std::ldexp(static_cast<float>(code), 1 - encoding.bits);
}

// One sample of each of some streams in turn, `count` times.
std::string interleaved_noise(std::span<std::vector<std::complex<float>>> streams, size_t count,
                              Encoding encoding, std::mt19937& random) {
  std::string bytes;
  for (size_t i = 0; i < count; ++i) {
    for (auto& stream : streams) {
      const float real = append_part(bytes, encoding, random);
      stream.emplace_back(real, append_part(bytes, encoding, random));
    }
  }
  return bytes;
}

RandomRecording random_wav(std::mt19937& random) {
  const auto encoding = one_of<Encoding>(random, {{16}, {24}, {32}, {32, true}});
  StreamSamples streams(1 + random() % 3);
  const int channels = 2 * static_cast<int>(streams.size());
  std::string chunks = wav_format_chunk(encoding.is_float ? 3 : 1, channels, 48000, encoding.bits);
  chunks += one_of<std::string>(
      random, {"", riff_chunk("JUNK", "odd"),
               riff_chunk("auxi", R"(<?xml RadioCenterFreq="7100000" UTCSeconds="1700000000")"),
               riff_chunk("auxi", bytes_of<uint16_t>({2024, 5, 3, 1, 12, 30, 15, 250}))});
  const bool is_kiwi = random() % 4 == 0;
  for (uint32_t chunk = 0; chunk < (is_kiwi ? 3 : 1); ++chunk) {
    if (is_kiwi) {  // Its time stamps are 1 ms apart, as 48 samples are.
      chunks += riff_chunk("kiwi", std::string(2, '\0') + bytes_of<uint32_t>({9, chunk * 1000000}));
    }
    const size_t count = is_kiwi ? 48 : 1 + random() % 200;
    chunks += riff_chunk("data", interleaved_noise(streams, count, encoding, random));
  }
  if (random() % 2 == 0) chunks += riff_chunk("LIST", "INFOsome tags");
  return {wav_file(chunks), streams};
}

RandomRecording random_sigmf(std::mt19937& random) {
  const auto [datatype, encoding] =
      one_of<std::pair<const char*, Encoding>>(random, {{"ci8", {8}},
                                                        {"ci16_le", {16}},
                                                        {"ci16_be", {16, false, true}},
                                                        {"ci32_le", {32}},
                                                        {"cf32_le", {32, true}}});
  StreamSamples streams(1 + random() % 3);
  std::string data;
  std::string captures;
  for (size_t left = 1 + random() % 3; left > 0; --left) {
    const size_t header_bytes = 8 * (random() % 2);
    captures += fmt::format(
        R"({{"core:sample_start": {0}, "core:global_index": {0}, "core:header_bytes": {1}, )"
        R"("core:frequency": 1420000000, "core:datetime": "2024-05-01T12:00:00.{0:03}Z"}}{2})",
        streams[0].size(), header_bytes, left > 1 ? ", " : "");
    data += std::string(header_bytes, '\1');
    data += interleaved_noise(streams, 1 + random() % 100, encoding, random);
  }
  const std::string global =
      fmt::format(R"("core:sample_rate": 1000, "core:num_channels": {}, "core:offset": 0, )"
                  R"("core:trailing_bytes": 0)",
                  streams.size());
  return {sigmf_metadata(datatype, global, captures) + '\0' + data, streams};
}

enum class Packing : uint8_t { kZip, kGzip, kXz, kPlainTar };

std::string archive_of(const std::string& metadata, const std::string& data, Packing packing,
                       bool data_first, int64_t hole_bytes = 0) {
  const std::unique_ptr<archive, int (*)(archive*)> out(archive_write_new(), archive_write_free);
  archive_write_set_format_by_name(out.get(), packing == Packing::kZip ? "zip" : "pax");
  if (packing == Packing::kGzip) archive_write_add_filter_gzip(out.get());
  if (packing == Packing::kXz) archive_write_add_filter_xz(out.get());
  if (packing == Packing::kXz) archive_write_set_options(out.get(), "compression-level=0");
  archive_write_set_bytes_in_last_block(out.get(), 1);
  std::string bytes(1 << 16, '\0');
  size_t used = 0;
  archive_write_open_memory(out.get(), bytes.data(), bytes.size(), &used);
  std::array members{std::pair("a/a.sigmf-meta", &metadata), std::pair("a/a.sigmf-data", &data)};
  if (data_first) std::ranges::reverse(members);
  for (const auto& [name, content] : members) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_set_pathname(entry.get(), name);
    archive_entry_set_filetype(entry.get(), AE_IFREG);
    archive_entry_set_size(entry.get(), std::ssize(*content));
    if (content == &data && hole_bytes > 0) {
      archive_entry_set_size(entry.get(), std::ssize(data) + hole_bytes);
      archive_entry_sparse_add_entry(entry.get(), 0, std::ssize(data));
    }
    archive_write_header(out.get(), entry.get());
    archive_write_data(out.get(), content->data(), content->size());
  }
  archive_write_close(out.get());
  return bytes.substr(0, used);
}

RandomRecording random_guppi(std::mt19937& random) {
  const auto encoding = one_of<Encoding>(random, {{8}, {16}, {32, true}});
  const size_t channels = 1 + random() % 3;
  const size_t polarisations = 1 + random() % 2;
  const size_t count = 1 + random() % 40;
  GuppiCards cards{{"NBITS", std::to_string(encoding.bits)},
                   {"DATATYPE", encoding.is_float ? "'FLOAT'" : ""},
                   {"NPOL", polarisations == 1 ? "1" : "4"},
                   {"OBSNCHAN", std::to_string(channels)},
                   {"NANTS", "1"},
                   {"OVERLAP", "0"},
                   {"PKTSIZE", "64"},
                   {"PKTSTART", "0"}};
  if (random() % 2 == 0) cards.insert({{"PIPERBLK", "16"}, {"SYNCTIME", "1700000000"}});
  if (random() % 2 == 0) cards["DIRECTIO"] = "1";
  RandomRecording made{"", StreamSamples(channels * polarisations)};
  for (size_t block = 0, blocks = 1 + random() % 3; block < blocks; ++block) {
    std::string data;
    for (size_t channel = 0; channel < channels; ++channel) {
      const auto streams = std::span(made.streams).subspan(channel * polarisations, polarisations);
      data += interleaved_noise(streams, count, encoding, random);
    }
    cards["PKTIDX"] = std::to_string(16 * block);
    made.bytes += guppi_block(cards, data);
  }
  return made;
}

RandomRecording random_dada(std::mt19937& random) {
  const auto encoding = one_of<Encoding>(random, {{8}, {16}, {32, true}});
  const size_t channels = 1 + random() % 3;
  const size_t polarisations = 1 + random() % 2;
  RandomRecording made{"", StreamSamples(channels * polarisations)};
  size_t offset = 0;
  for (size_t left = 1 + random() % 3; left > 0; --left) {
    const std::string data = interleaved_noise(made.streams, 1 + random() % 40, encoding, random);
    made.bytes += dada_block({{"NBIT", std::to_string(encoding.bits)},
                              {"NPOL", std::to_string(polarisations)},
                              {"NCHAN", std::to_string(channels)},
                              {"ORDER", "TFP"},
                              {"FILE_SIZE", std::to_string(data.size())},
                              {"OBS_OFFSET", std::to_string(offset)}},
                             data);
    offset += data.size();
  }
  return made;
}

RandomRecording random_vdif(std::mt19937& random) {
  VdifFields fields{.log2_channels = static_cast<uint32_t>(random() % 3),
                    .extension = {1U << 24 | 2, 0xacabfeed}};
  const size_t channels = size_t{1} << fields.log2_channels;
  const size_t values = 4 * channels * (1 + random() % 2);
  RandomRecording made{"", StreamSamples(channels)};
  const auto level = [](char code) {
    return (static_cast<float>(static_cast<uint8_t>(code)) - 127.5F) / 128;
  };
  for (const auto frames = 2 + random() % 8; fields.number < frames; ++fields.number) {
    std::string payload;
    for (size_t i = 0; i < values; ++i) {
      payload += {static_cast<char>(random()), static_cast<char>(random())};
      made.streams[i % channels].emplace_back(level(payload[2 * i]), level(payload[2 * i + 1]));
    }
    made.bytes += vdif_frame(fields, payload);
  }
  return made;
}

RandomRecording random_sigproc(std::mt19937& random) {
  const auto encoding = one_of<Encoding>(random, {{8}, {16}, {32, true}});
  const auto channels = static_cast<int>(1 + random() % 20);
  RandomRecording made{
      sigproc_header(
          {{"nchans", channels}, {"nbits", encoding.bits}, {"signed", int8_t{1}}, {"foff", 1e-6}}),
      StreamSamples(1)};
  for (size_t left = channels * (1 + random() % 10); left > 0; --left) {
    const float value = append_part(made.bytes, encoding, random);
    made.streams[0].emplace_back(std::ldexp(value, encoding.is_float ? 0 : encoding.bits - 1));
  }
  return made;
}

void require(bool condition, const char* promise) {
  if (!condition) throw std::logic_error(std::string("it is not true that ") + promise);
}

std::vector<std::complex<float>> read_start_of(Recording& recording, size_t index, int64_t count) {
  std::vector<std::complex<float>> samples;
  const auto reader = recording.read(index, {0, count});
  for (SampleBlock block; !(block = reader->next()).samples.empty();) {
    int64_t end = 0;
    for (const SampleRange& range : block.masked) {
      require(range.first >= end && range.count > 0, "masks are in order");
      end = range.end();
    }
    require(end <= std::ssize(block.samples), "masks lie within their block");
    for (const std::complex<float> sample : block.samples) {
      require(std::abs(sample.real()) < 1e15F && std::abs(sample.imag()) < 1e15F,
              "samples are finite");
      samples.push_back(sample);
    }
  }
  require(std::ssize(samples) == count, "a reader gives the samples that were asked for");
  return samples;
}

std::vector<std::complex<float>> read_first_powers(const Recording& recording, int64_t most) {
  const SpectraShape& shape = *recording.description().spectra;
  require(shape.spectra > 0 && shape.channels > 0, "a filterbank has values");
  require(shape.channel_hz > 0 && shape.spectrum_s > 0, "a filterbank has a resolution");
  const int64_t channels = std::min(shape.channels, most);
  const int64_t spectra = std::min(shape.spectra, most / channels);
  std::vector<float> powers(static_cast<size_t>(spectra * channels));
  recording.spectra()->read({0, spectra}, {0, channels}, powers);
  return {powers.begin(), powers.end()};
}

}  // namespace

RandomRecording random_recording(Container container, std::mt19937& random) {
  if (container == Container::kWav) return random_wav(random);
  if (container == Container::kGuppi) return random_guppi(random);
  if (container == Container::kDada) return random_dada(random);
  if (container == Container::kVdif) return random_vdif(random);
  if (container == Container::kSigproc) return random_sigproc(random);
  RandomRecording made = random_sigmf(random);
  if (container == Container::kSigmfArchive) {
    const size_t end = made.bytes.find('\0');
    const auto packing = static_cast<Packing>(random() % 4);
    made.bytes = archive_of(made.bytes.substr(0, end), made.bytes.substr(end + 1), packing,
                            random() % 2 == 0);
  }
  return made;
}

std::string sparse_sigmf_archive(int64_t data_bytes) {
  const std::string data = counting_pairs(0, 128);
  return archive_of(sigmf_metadata("ci16_le"), data, Packing::kPlainTar, false,
                    data_bytes - std::ssize(data));
}

void damage_header(std::string& bytes, std::mt19937& random) {
  if (bytes.empty()) return;
  const size_t first = bytes.find_first_of("0123456789", random() % bytes.size());
  if (first == std::string::npos || random() % 3 == 0) {
    const auto field = bytes_of<uint32_t>({one_of<uint32_t>(
        random, {0, 1, 3, 0xFFFF, 0x7FFFFFFF, 0xFFFFFFFF, static_cast<uint32_t>(random())})});
    // A zip file has its directory at the end.
    const size_t inset = random() % std::min<size_t>(bytes.size(), 128);
    const size_t size = one_of<size_t>(random, {1, 2, 4});
    bytes.replace(random() % 4 == 0 ? bytes.size() - 1 - inset : inset, size, field, 0, size);
    return;
  }
  const std::string number = one_of<const char*>(
      random, {"0", "-1", "2", "0.5", "65536", "2147483648", "1099511627776", "1e18", "-1e18",
               "1152921504606846976", "9223372036854775807", "1e-320", "1e308", "1e999", "nan"});
  // Where blanks follow, as in a FITS card, the text keeps its length.
  const size_t end = std::min(bytes.find_first_not_of("0123456789.", first), bytes.size());
  const bool is_padded = bytes.compare(end, 2, "  ") == 0;
  const size_t size = is_padded ? std::max(number.size(), end - first) : end - first;
  bytes.replace(first, size, is_padded ? fmt::format("{:{}}", number, size) : number);
}

std::filesystem::path write_recording(TempFolder& folder, Container container,
                                      std::string_view bytes) {
  if (container == Container::kSigmf) {
    const size_t end = std::min(bytes.find('\0'), bytes.size());
    folder.write("a.sigmf-data", bytes.substr(std::min(end + 1, bytes.size())));
    bytes = bytes.substr(0, end);
  }
  constexpr std::array kNames{"a.wav",  "a.sigmf-meta", "a.sigmf", "a.raw",
                              "a.dada", "a.vdif",       "a.fil"};
  return folder.write(kNames.at(static_cast<size_t>(container)), bytes);
}

StreamSamples read_and_check(const std::filesystem::path& path) {
  StreamSamples streams;
  int64_t budget = 1 << 16;
  for (const auto& recording : open_recordings(path)) {
    const RecordingDescription& description = recording->description();
    require(!description.streams.empty(), "a recording has a stream");
    require(std::isfinite(description.duration_s()), "a recording has a length");
    for (size_t index = 0; index < description.streams.size(); ++index) {
      const Stream& stream = description.streams[index];
      require(stream.samples >= 0 && stream.start_s >= 0, "a stream lies within its recording");
      require(stream.sample_rate_hz > 0 && std::isfinite(stream.high_hz()), "a stream has a band");
      const int64_t count = std::min(stream.samples, budget);
      budget -= count;
      streams.push_back(stream.holds_spectra ? read_first_powers(*recording, budget + count)
                                             : read_start_of(*recording, index, count));
    }
  }
  return streams;
}

}  // namespace chirpgrid
