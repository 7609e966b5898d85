#include "workunits/recordings/filterbank/stored_powers.h"

#include <algorithm>
#include <bit>
#include <vector>

namespace chirpgrid::recordings {
namespace {

constexpr int64_t kPieceValues = 1 << 16;  // They stay in the second-level cache.
constexpr int64_t kSmallGapValues = 2048;  // Reading through it costs less than another call.

template <int kStep>
void place_with_step(const auto& load, int64_t count, float* __restrict into, bool adds) {
  if (adds) {
    for (int64_t i = 0; i < count; ++i) into[i * kStep] += load(i);
  } else {
    for (int64_t i = 0; i < count; ++i) into[i * kStep] = load(i);
  }
}

void place(const auto& load, int64_t count, PowerTarget target) {
  target.backwards ? place_with_step<-1>(load, count, target.first, target.adds)
                   : place_with_step<1>(load, count, target.first, target.adds);
}

template <class Stored>
void place_as(const char* bytes, int64_t count, PowerTarget target) {
  const auto load = [bytes](int64_t i) {
    Stored value;
    std::memcpy(&value, bytes + i * sizeof value, sizeof value);
    return static_cast<float>(value);
  };
  place(load, count, target);
}

void unpack(SampleType type, const char* bytes, int64_t first_bit, int64_t count,
            PowerTarget target) {
  if (type.bits < 8) {
    const auto load = [=, bits = type.bits](int64_t i) {
      const int64_t bit = first_bit + i * bits;
      return static_cast<float>(static_cast<uint8_t>(bytes[bit >> 3]) >> (bit & 7) &
                                ((1 << bits) - 1));
    };
    return place(load, count, target);
  }
  auto* place_values = type.bits == 32 ? place_as<float> : place_as<double>;
  if (type.number == SampleType::Number::kSigned) {
    place_values = type.bits == 8    ? place_as<int8_t>
                   : type.bits == 16 ? place_as<int16_t>
                                     : place_as<int32_t>;
  } else if (type.number == SampleType::Number::kUnsigned) {
    place_values = type.bits == 8    ? place_as<uint8_t>
                   : type.bits == 16 ? place_as<uint16_t>
                                     : place_as<uint32_t>;
  }
  place_values(bytes + first_bit / 8, count, target);
}

// Reads all from the box's first value to its last at once.
void sum_piece(Bytes& bytes, const PackedArray& array, const PowerBox& box, PowerTarget target) {
  const auto bit_of = [&](int64_t spectrum, int64_t if_index, int64_t channel) {
    return ((spectrum * array.ifs + if_index) * array.channels + channel) * array.type.bits;
  };
  const int64_t first_byte = bit_of(box.spectra.first, box.ifs.first, box.channels.first) / 8;
  const int64_t end_bit = bit_of(box.spectra.end() - 1, box.ifs.end() - 1, box.channels.end());
  const auto size_bytes = static_cast<size_t>((end_bit + 7) / 8 - first_byte);
  thread_local std::vector<char> piece;
  piece.resize(std::max(piece.size(), size_bytes));
  bytes.read(array.offset + first_byte, {piece.data(), size_bytes});
  for (int64_t s = 0; s < box.spectra.count; ++s) {
    for (int64_t i = 0; i < box.ifs.count; ++i) {
      const int64_t bit = bit_of(box.spectra.first + s, box.ifs.first + i, box.channels.first);
      unpack(array.type, piece.data(), bit - 8 * first_byte, box.channels.count,
             target.at(s, i, 0));
    }
  }
}

class PackedPowers : public StoredPowers {
 public:
  PackedPowers(std::shared_ptr<Bytes> bytes, const PackedArray& array)
      : bytes_(std::move(bytes)), array_(array) {}

  void sum_ifs(const PowerBox& box, PowerTarget target) const override {
    sum_packed_ifs(*bytes_, array_, box, target);
  }

 private:
  std::shared_ptr<Bytes> bytes_;
  PackedArray array_;
};

}  // namespace

bool can_unpack(SampleType type) {
  if (type.big_endian || !std::has_single_bit(static_cast<unsigned>(type.bits))) return false;
  return type.number == SampleType::Number::kFloat ? type.bits == 32 || type.bits == 64
                                                   : type.bits <= 32;
}

void sum_packed_ifs(Bytes& bytes, const PackedArray& array, const PowerBox& box,
                    PowerTarget target) {
  const int64_t spectrum_values = array.ifs * array.channels;
  if (spectrum_values <= kPieceValues &&
      spectrum_values - box.ifs.count * box.channels.count <= kSmallGapValues) {
    const int64_t step = kPieceValues / spectrum_values;
    for (int64_t s = 0; s < box.spectra.count; s += step) {
      const SampleRange spectra{box.spectra.first + s, std::min(step, box.spectra.count - s)};
      sum_piece(bytes, array, {spectra, box.ifs, box.channels}, target.at(s, 0, 0));
    }
    return;
  }
  // Pieces are of one size, so that the last is no sliver.
  const int64_t pieces = std::max<int64_t>(box.channels.count / kPieceValues, 1);
  const int64_t step = (box.channels.count + pieces - 1) / pieces;
  for (int64_t s = 0; s < box.spectra.count; ++s) {
    for (int64_t i = 0; i < box.ifs.count; ++i) {
      for (int64_t c = 0; c < box.channels.count; c += step) {
        const SampleRange channels{box.channels.first + c, std::min(step, box.channels.count - c)};
        sum_piece(bytes, array, {{box.spectra.first + s, 1}, {box.ifs.first + i, 1}, channels},
                  target.at(s, i, c));
      }
    }
  }
}

std::unique_ptr<StoredPowers> packed_powers(std::shared_ptr<Bytes> bytes,
                                            const PackedArray& array) {
  return std::make_unique<PackedPowers>(std::move(bytes), array);
}

}  // namespace chirpgrid::recordings
