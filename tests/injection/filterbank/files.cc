#include "tests/injection/filterbank/files.h"

#include <hdf5.h>
#include <lz4.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <stdexcept>

#include "common/environment.h"
#include "workunits/recordings/filterbank/bitshuffle.h"
#include "workunits/split/ordered_jobs.h"

namespace chirpgrid {
namespace {

constexpr size_t kShuffledFloats = 2048;
constexpr const char* kSceneSource = "MADE_UP";

std::map<std::string, int32_t> whole_keys(const SpectraShape& shape) {
  return {{"telescope_id", 6},
          {"data_type", 1},
          {"nbits", 32},
          {"nifs", 1},
          {"nchans", static_cast<int32_t>(shape.channels)}};
}

std::map<std::string, double> real_keys(const SpectraShape& shape) {
  const double highest_hz =
      shape.lowest_hz + static_cast<double>(shape.channels - 1) * shape.channel_hz;
  return {{"fch1", highest_hz / 1e6},
          {"foff", -shape.channel_hz / 1e6},
          {"tsamp", shape.spectrum_s},
          {"tstart", 60000.5}};
}

void write_sigproc_header(const SpectraShape& shape, std::ofstream& file) {
  const auto number = [&](auto value) {
    file.write(reinterpret_cast<const char*>(&value), sizeof value);
  };
  const auto text = [&](std::string_view word) {
    number(static_cast<int32_t>(word.size()));
    file << word;
  };
  const auto keys = [&](const auto& values) {
    for (const auto& [key, value] : values) {
      text(key);
      number(value);
    }
  };
  for (const char* word : {"HEADER_START", "source_name", kSceneSource}) text(word);
  keys(whole_keys(shape));
  keys(real_keys(shape));
  text("HEADER_END");
}

void append_big_endian(uint64_t value, int bytes, std::string& to) {
  while (bytes-- > 0) to.push_back(static_cast<char>(value >> (8 * bytes)));
}

std::string bit_planes_of(std::span<const float> floats) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(floats.data());
  const size_t plane_bytes = floats.size() / 8;
  std::string planes(floats.size_bytes(), '\0');
  for (size_t eight = 0; eight < plane_bytes; ++eight) {
    for (size_t byte = 0; byte < sizeof(float); ++byte) {
      uint64_t gathered = 0;
      for (size_t i = 0; i < 8; ++i)
        gathered |= uint64_t{bytes[(8 * eight + i) * sizeof(float) + byte]} << (8 * i);
      // The product brings one bit of each byte together in its highest byte.
      for (size_t bit = 0; bit < 8; ++bit) {
        planes[(8 * byte + bit) * plane_bytes + eight] =
            static_cast<char>((gathered >> bit & 0x0101010101010101) * 0x0102040810204080 >> 56);
      }
    }
  }
  return planes;
}

// The number of floats must be a multiple of 8.
std::string bitshuffled(std::span<const float> floats) {
  std::string chunk;
  append_big_endian(floats.size_bytes(), 8, chunk);
  append_big_endian(kShuffledFloats * sizeof(float), 4, chunk);
  std::array<char, LZ4_COMPRESSBOUND(kShuffledFloats * sizeof(float))> packed{};
  for (size_t first = 0; first < floats.size(); first += kShuffledFloats) {
    const std::string planes =
        bit_planes_of(floats.subspan(first, std::min(kShuffledFloats, floats.size() - first)));
    const int size = LZ4_compress_default(planes.data(), packed.data(),
                                          static_cast<int>(planes.size()), packed.size());
    append_big_endian(size, 4, chunk);
    chunk.append(packed.data(), size);
  }
  return chunk;
}

class Hdf5Writer {
 public:
  Hdf5Writer(const std::filesystem::path& path, const SpectraShape& shape, hsize_t chunk_channels)
      : file_(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT)) {
    const std::array<hsize_t, 3> size{static_cast<hsize_t>(shape.spectra), 1,
                                      static_cast<hsize_t>(shape.channels)};
    const std::array<hsize_t, 3> chunk{1, 1, chunk_channels};
    // The filter's version, the element's size, the usual block, and LZ4.
    const std::array<unsigned, 5> parameters{0, 4, sizeof(float), 0, 2};
    const hid_t layout = H5Pcreate(H5P_DATASET_CREATE);
    const hid_t space = H5Screate_simple(3, size.data(), nullptr);
    H5Pset_chunk(layout, 3, chunk.data());
    H5Pset_filter(layout, recordings::kBitshuffleFilter, H5Z_FLAG_OPTIONAL, parameters.size(),
                  parameters.data());
    data_ = H5Dcreate2(file_, "data", H5T_IEEE_F32LE, space, H5P_DEFAULT, layout, H5P_DEFAULT);
    H5Sclose(space);
    H5Pclose(layout);
    set_text(file_, "CLASS", "FILTERBANK");
    set_text(file_, "VERSION", "1.0");
    set_text(data_, "source_name", kSceneSource);
    for (const auto& [key, value] : whole_keys(shape))
      set(data_, key.c_str(), H5T_NATIVE_INT32, &value);
    for (const auto& [key, value] : real_keys(shape))
      set(data_, key.c_str(), H5T_NATIVE_DOUBLE, &value);
    // Other programs insist on these.
    const double zero = 0;
    for (const char* key : {"src_raj", "src_dej"}) set(data_, key, H5T_NATIVE_DOUBLE, &zero);
  }
  Hdf5Writer(const Hdf5Writer&) = delete;
  Hdf5Writer& operator=(const Hdf5Writer&) = delete;
  ~Hdf5Writer() {
    H5Dclose(data_);
    H5Fclose(file_);
  }

  void write(hsize_t spectrum, hsize_t channel, const std::string& chunk) const {
    const std::array<hsize_t, 3> place{spectrum, 0, channel};
    if (H5Dwrite_chunk(data_, H5P_DEFAULT, 0, place.data(), chunk.size(), chunk.data()) < 0) {
      throw std::runtime_error("cannot write the HDF5 file");
    }
  }

 private:
  static void set(hid_t owner, const char* key, hid_t type, const void* value) {
    const hid_t space = H5Screate(H5S_SCALAR);
    const hid_t attribute = H5Acreate2(owner, key, type, space, H5P_DEFAULT, H5P_DEFAULT);
    H5Awrite(attribute, type, value);
    H5Aclose(attribute);
    H5Sclose(space);
  }
  static void set_text(hid_t owner, const char* key, const char* text) {
    const hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    set(owner, key, type, &text);
    H5Tclose(type);
  }

  hid_t file_;
  hid_t data_ = -1;
};

}  // namespace

void write_filterbanks(const SpectraScene& scene, const std::vector<std::filesystem::path>& paths) {
  const SpectraShape& shape = scene.shape;
  const int64_t chunk_channels =
      std::clamp<int64_t>(shape.channels / 8 * 8, 8, kGreenBankFineChannels);
  std::ofstream sigproc;
  sigproc.exceptions(std::ios::failbit | std::ios::badbit);
  std::optional<Hdf5Writer> hdf5;
  for (const std::filesystem::path& path : paths) {
    if (path.extension() == ".h5") {
      hdf5.emplace(path, shape, chunk_channels);
    } else {
      sigproc.open(path, std::ios::binary);
      write_sigproc_header(shape, sigproc);
    }
  }
  struct Chunk {
    std::vector<float> powers;
    std::string packed;
  };
  OrderedJobs<Chunk> jobs(usable_cores());
  for (int64_t spectrum = 0; spectrum < shape.spectra; ++spectrum) {
    for (int64_t first = 0; first < shape.channels; first += chunk_channels) {
      const int64_t count = std::min(chunk_channels, shape.channels - first);
      const auto make = [&, spectrum, first, count](Chunk& chunk) {
        chunk.powers.assign(chunk_channels, 0);
        scene.read({spectrum, 1}, {shape.channels - first - count, count}, chunk.powers);
        std::reverse(chunk.powers.begin(), chunk.powers.begin() + count);
        if (hdf5) chunk.packed = bitshuffled(chunk.powers);
      };
      jobs.start([](Chunk&) {}, make,
                 [&, spectrum, first, count](Chunk& chunk) {
                   if (hdf5) hdf5->write(spectrum, first, chunk.packed);
                   if (!sigproc.is_open()) return;
                   sigproc.write(reinterpret_cast<const char*>(chunk.powers.data()),
                                 count * int64_t{sizeof(float)});
                 });
    }
  }
  jobs.finish();
  if (sigproc.is_open()) sigproc.close();
}

}  // namespace chirpgrid
