#include "workunits/seti/formats/sah_samples.h"

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "workunits/input_error.h"
#include "workunits/seti/plan/limits.h"

namespace chirpgrid {
namespace {

// Most real units lack their last byte or two. SETI@home read on into the closing tag, and decoded
// these bytes from it.
constexpr std::string_view kBytesFromClosingTag = "\xDC\x43";

v1::Samples::Encoding encoding_with(uint32_t bits_per_sample) {
  switch (bits_per_sample) {
    case 2:
      return v1::Samples::SAH_2_BIT;
    case 4:
      return v1::Samples::SAH_4_BIT;
    case 8:
      return v1::Samples::SAH_8_BIT;
    case 16:
      return v1::Samples::COMPLEX_INT8;
    default:
      throw InputError(
          fmt::format("<wu_bits_per_sample> is {}, and must be 2, 4, 8 or 16", bits_per_sample));
  }
}

// Four characters of six bits give three bytes, the least significant first in both.
std::string bytes_from_text(std::string_view text) {
  std::string bytes;
  uint32_t group = 0;
  int characters = 0;
  for (const char character : text) {
    if (character == '\n' || character == '\r') continue;
    const uint32_t value = static_cast<unsigned char>(character) - uint32_t{' '};
    if (value > 63) {
      throw InputError(fmt::format("damaged: <data> holds the byte 0x{:02x}, which encodes nothing",
                                   static_cast<unsigned char>(character)));
    }
    group |= value << (6 * characters);
    if (++characters < 4) continue;
    for (int byte = 0; byte < 3; ++byte) bytes += static_cast<char>(group >> (8 * byte));
    group = 0;
    characters = 0;
  }
  if (characters != 0) {
    throw InputError("damaged: <data> has lost or gained characters (its spaces are data too)");
  }
  return bytes;
}

size_t stated_length(const SahElement& data, size_t if_absent) {
  const std::string_view written = data.attribute("length");
  std::from_chars(written.begin(), written.end(), if_absent);
  return if_absent;
}

// Lost or repeated lines would shift all later samples. However a line ends, that counts as one
// character, and the two ends of the text are given the benefit of the doubt.
void check_text_length(const SahElement& data) {
  size_t characters = 0;
  bool in_line_end = false;
  for (const char character : data.content()) {
    const bool line_end = character == '\n' || character == '\r';
    if (!line_end || !in_line_end) ++characters;
    in_line_end = line_end;
  }
  const size_t stated = stated_length(data, characters);
  if (characters > stated + 2 || stated > characters + 2) {
    throw InputError(fmt::format("damaged: <data> holds {} characters, and says that it holds {}",
                                 characters, stated));
  }
}

// A change of the file's line ends to CR LF reaches into binary data too. The length shows whether
// that has happened, and whether it can be undone.
std::string bytes_from_binary(const SahElement& data) {
  const size_t length = stated_length(data, data.content().size());
  for (const std::string& bytes : {std::string(data.content()), without_crlf(data.content())}) {
    if (bytes.size() >= length && bytes.find_first_not_of("\r\n", length) == std::string::npos) {
      return bytes.substr(0, length);
    }
  }
  throw InputError(fmt::format("damaged: <data> holds {} bytes, and says that it holds {}",
                               data.content().size(), length));
}

std::string data_bytes(const SahElement& data) {
  const std::string_view encoding = data.attribute("encoding");
  if (encoding == "x-setiathome") {
    std::string bytes = bytes_from_text(data.content());
    check_text_length(data);
    return bytes;
  }
  if (encoding == "binary") return bytes_from_binary(data);
  throw InputError(fmt::format(R"(<data> has the encoding "{}", not "x-setiathome" or "binary")",
                               encoding.substr(0, 40)));
}

}  // namespace

v1::Samples read_sah_samples(const SahElement& data, uint32_t count, uint32_t bits_per_sample) {
  if (count > kMaxSamples) {
    throw InputError(fmt::format("<nsamples> is {}, over the limit of {}", count, kMaxSamples));
  }
  if (bits_per_sample == 0) bits_per_sample = 2;
  v1::Samples samples;
  samples.set_encoding(encoding_with(bits_per_sample));
  samples.set_count(count);

  std::string bytes = data_bytes(data);
  const size_t needed = size_t{count} * bits_per_sample / 8;
  if (bytes.size() + kBytesFromClosingTag.size() < needed) {
    throw InputError(fmt::format("cut short: <data> holds {} bytes, and {} samples need {}",
                                 bytes.size(), count, needed));
  }
  bytes.append(kBytesFromClosingTag).resize(needed);
  if (samples.encoding() == v1::Samples::COMPLEX_INT8) {
    // SETI@home has the imaginary part first.
    for (size_t i = 0; i < needed; i += 2) std::swap(bytes[i], bytes[i + 1]);
  }
  samples.set_data(std::move(bytes));
  return samples;
}

std::string without_crlf(std::string_view text) {
  std::string changed;
  for (size_t i = 0; i < text.size(); ++i) {
    if (!text.substr(i).starts_with("\r\n")) changed += text[i];
  }
  return changed;
}

}  // namespace chirpgrid
