#include "tests/workunits/recordings/made_up_files.h"

#include <fmt/core.h>
#include <zlib.h>

namespace chirpgrid {

std::string counting_pairs(int first, int count) {
  std::vector<int16_t> parts;
  for (int value = first + 1; value <= first + count; ++value) {
    parts.push_back(static_cast<int16_t>(value));
    parts.push_back(static_cast<int16_t>(-value));
  }
  return bytes_of(parts);
}

std::string sigmf_metadata(std::string_view datatype, std::string_view global,
                           std::string_view captures) {
  return fmt::format(
      R"({{"global": {{"core:version": "1.2.5", "core:datatype": "{}"{}{}}}, "captures": [{}]}})",
      datatype, global.empty() ? "" : ", ", global, captures);
}

std::string riff_chunk(std::string_view id, std::string_view body) {
  return std::string(id) + bytes_of<uint32_t>({static_cast<uint32_t>(body.size())}) +
         std::string(body) + std::string(body.size() % 2, '\0');
}

std::string wav_format_chunk(int tag, int channels, uint32_t rate_hz, int bits) {
  const auto frame_bytes = static_cast<uint16_t>(channels * bits / 8);
  return riff_chunk(
      "fmt ", bytes_of<uint16_t>({static_cast<uint16_t>(tag), static_cast<uint16_t>(channels)}) +
                  bytes_of<uint32_t>({rate_hz, rate_hz * frame_bytes}) +
                  bytes_of<uint16_t>({frame_bytes, static_cast<uint16_t>(bits)}));
}

std::string wav_file(std::string_view chunks) {
  return riff_chunk("RIFF", "WAVE" + std::string(chunks));
}

std::string sdriq_header(uint32_t rate_hz, uint64_t center_hz, uint64_t stamp, uint32_t bits) {
  const std::string fields = bytes_of<uint32_t>({rate_hz}) +
                             bytes_of<uint64_t>({center_hz, stamp}) + bytes_of<uint32_t>({bits, 0});
  const uLong crc = crc32_z(0, reinterpret_cast<const Bytef*>(fields.data()), fields.size());
  return fields + bytes_of<uint32_t>({static_cast<uint32_t>(crc)});
}

std::string guppi_block(const GuppiCards& changes, std::string_view data) {
  GuppiCards cards = changes;
  cards.insert({{"BLOCSIZE", std::to_string(data.size())},
                {"NBITS", "8"},
                {"NPOL", "4"},
                {"OBSBW", "0.002"},
                {"OBSFREQ", "1400"},
                {"OBSNCHAN", "2"},
                {"STT_IMJD", "60000"},
                {"STT_SMJD", "3600"},
                {"TBIN", "0.001"}});
  std::string block;
  for (const auto& [key, value] : cards) {
    if (!value.empty()) block += fmt::format("{:8}= {:70}", key, value);
  }
  block += fmt::format("{:80}", "END");
  if (cards.contains("DIRECTIO")) block.resize((block.size() + 511) / 512 * 512);
  return block.append(data);
}

std::string dada_block(const GuppiCards& changes, std::string_view data) {
  GuppiCards keys = changes;
  keys.insert({{"HDR_SIZE", "320"},
               {"UTC_START", "2020-01-01-12:00:00"},
               {"OBS_OFFSET", "0"},
               {"FREQ", "1400"},
               {"BW", "0.001"},
               {"TSAMP", "1000"},
               {"NBIT", "16"},
               {"NDIM", "2"},
               {"NPOL", "1"},
               {"NCHAN", "1"}});
  std::string header = "HEADER DADA\n";
  for (const auto& [key, value] : keys) {
    if (!value.empty()) header += fmt::format("{} {}\n", key, value);
  }
  header.resize(320);
  return header.append(data);
}

std::string vdif_frame(const VdifFields& fields, std::string_view payload) {
  const auto bit = [](bool is_set, int place) { return is_set ? 1U << place : 0U; };
  const auto header_bytes = fields.is_legacy ? 16U : 32U;
  std::vector<uint32_t> words{
      bit(fields.is_invalid, 31) | bit(fields.is_legacy, 30) | fields.second,
      fields.epoch << 24 | fields.number,
      fields.log2_channels << 24 | static_cast<uint32_t>(header_bytes + payload.size()) / 8,
      bit(fields.is_complex, 31) | (fields.bits - 1) << 26 | fields.thread << 16 | 0x4566};
  words.insert(words.end(), fields.extension.begin(), fields.extension.end());
  return bytes_of(words).substr(0, header_bytes).append(payload);
}

}  // namespace chirpgrid
