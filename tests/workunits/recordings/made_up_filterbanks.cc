#include "tests/workunits/recordings/made_up_filterbanks.h"

#include <hdf5.h>
#include <lz4.h>

#include <algorithm>
#include <array>

#include "tests/workunits/recordings/made_up_files.h"
#include "workunits/recordings/filterbank/hdf5_library.h"

namespace chirpgrid {
namespace {

using recordings::hdf5_checked;
using recordings::Hdf5Id;
using Filter = Hdf5Recipe::Filter;

template <class T>
std::string big_endian(size_t value) {
  std::string bytes = bytes_of<T>({static_cast<T>(value)});
  std::ranges::reverse(bytes);
  return bytes;
}

std::string bit_planes(std::string_view block, size_t element_bytes) {
  const size_t elements = block.size() / element_bytes;
  std::string planes(block.size(), '\0');
  for (size_t plane = 0; plane < 8 * element_bytes; ++plane) {
    for (size_t i = 0; i < elements; ++i) {
      const int bit = block[i * element_bytes + plane / 8] >> plane % 8 & 1;
      char& byte = planes[(plane * elements + i) / 8];
      byte = static_cast<char>(byte | bit << i % 8);
    }
  }
  return planes;
}

hid_t hdf5_type_named(const std::string& name) {
  const std::map<std::string, hid_t> types{{"f4", H5T_IEEE_F32LE},  {"f8", H5T_IEEE_F64LE},
                                           {">f4", H5T_IEEE_F32BE}, {"u1", H5T_STD_U8LE},
                                           {"i2", H5T_STD_I16LE},   {"i8", H5T_STD_I64LE}};
  return types.at(name);
}

void write_attribute(hid_t dataset, const std::string& key, const HeaderValue& value) {
  const Hdf5Id scalar(H5Screate(H5S_SCALAR));
  const auto write = [&](hid_t type, const void* content) {
    const Hdf5Id attribute(
        H5Acreate2(dataset, key.c_str(), type, scalar.get(), H5P_DEFAULT, H5P_DEFAULT));
    hdf5_checked(H5Awrite(attribute.get(), type, content));
  };
  if (const auto* narrow = std::get_if<int32_t>(&value)) write(H5T_NATIVE_INT32, narrow);
  if (const auto* wide = std::get_if<int64_t>(&value)) write(H5T_NATIVE_INT64, wide);
  if (const auto* real = std::get_if<double>(&value)) write(H5T_NATIVE_DOUBLE, real);
  if (const auto* text = std::get_if<std::string>(&value)) {
    const Hdf5Id type(H5Tcopy(H5T_C_S1));
    hdf5_checked(H5Tset_size(type.get(), text->size()));
    write(type.get(), text->data());
  }
}

void set_filter(hid_t creation, const Hdf5Recipe& recipe, size_t element_bytes) {
  if (recipe.filter == Filter::kGzip) {
    hdf5_checked(H5Pset_shuffle(creation));
    hdf5_checked(H5Pset_deflate(creation, 1));
    hdf5_checked(H5Pset_fletcher32(creation));
  } else if (recipe.filter != Filter::kNone) {
    // The library wants an encoder, though chunks are written ready-made. Opening a recording puts
    // the reader's filter back.
    H5Z_class2_t encoder{H5Z_CLASS_T_VERS, 32008, 1, 1, "bitshuffle", nullptr, nullptr, nullptr};
    encoder.filter = [](unsigned, size_t, const unsigned*, size_t, size_t*, void**) {
      return size_t{0};
    };
    hdf5_checked(H5Zregister(&encoder));
    const std::array<unsigned, 5> parameters{0, 4, static_cast<unsigned>(element_bytes), 0,
                                             recipe.filter == Filter::kBitshuffle ? 2U : 0U};
    hdf5_checked(H5Pset_filter(creation, recipe.filter == Filter::kUnknown ? 400 : 32008,
                               H5Z_FLAG_OPTIONAL, parameters.size(), parameters.data()));
  }
}

// The values of the chunk at `corner`, with zeros where it reaches past the data.
std::vector<float> values_of_chunk(const Hdf5Recipe& recipe, const std::array<hsize_t, 3>& corner,
                                   const std::vector<float>& values) {
  const std::vector<uint64_t>& shape = recipe.shape;
  std::vector<float> chunk;
  for (hsize_t s = corner[0]; s < corner[0] + recipe.chunk[0]; ++s) {
    for (hsize_t i = corner[1]; i < corner[1] + recipe.chunk[1]; ++i) {
      for (hsize_t c = corner[2]; c < corner[2] + recipe.chunk[2]; ++c) {
        const bool is_inside = s < shape[0] && i < shape[1] && c < shape[2];
        chunk.push_back(is_inside ? values[(s * shape[1] + i) * shape[2] + c] : 0);
      }
    }
  }
  return chunk;
}

void write_bitshuffled(hid_t dataset, const Hdf5Recipe& recipe, const std::vector<float>& values) {
  const hid_t type = hdf5_type_named(recipe.type);
  const size_t element_bytes = H5Tget_size(type);
  const auto write_chunk = [&](const std::array<hsize_t, 3>& corner) {
    const std::vector<float> chunk = values_of_chunk(recipe, corner, values);
    std::string plain = bytes_of(chunk);
    plain.resize(chunk.size() * sizeof(double));
    hdf5_checked(
        H5Tconvert(H5T_NATIVE_FLOAT, type, chunk.size(), plain.data(), nullptr, H5P_DEFAULT));
    plain.resize(chunk.size() * element_bytes);
    const std::string stored = bitshuffled(
        plain, element_bytes, recipe.filter == Filter::kBitshuffle ? recipe.block_bytes : 0);
    hdf5_checked(
        H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, corner.data(), stored.size(), stored.data()));
  };
  for (hsize_t s = 0; s < recipe.shape[0]; s += recipe.chunk[0]) {
    for (hsize_t i = 0; i < recipe.shape[1]; i += recipe.chunk[1]) {
      for (hsize_t c = 0; c < recipe.shape[2]; c += recipe.chunk[2]) write_chunk({s, i, c});
    }
  }
}

}  // namespace

FilterbankKeys filterbank_keys(const FilterbankKeys& changes) {
  FilterbankKeys keys = changes;
  keys.insert({{"nbits", 32},
               {"nifs", 1},
               {"fch1", 1500.0},
               {"foff", -2e-6},
               {"tsamp", 0.5},
               {"tstart", 60000.5},
               {"source_name", "A star"}});
  std::erase_if(keys, [](const auto& key) { return key.second.index() == 0; });
  return keys;
}

std::string sigproc_string(std::string_view text) {
  return bytes_of<int32_t>({static_cast<int32_t>(text.size())}).append(text);
}

std::string sigproc_header(const FilterbankKeys& changes, std::string_view more) {
  const auto value_bytes = []<class T>(const T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      return sigproc_string(value);
    } else {
      return bytes_of<T>({value});
    }
  };
  std::string header = sigproc_string("HEADER_START");
  for (const auto& [key, value] : filterbank_keys(changes))
    header += sigproc_string(key) + std::visit(value_bytes, value);
  return header.append(more) + sigproc_string("HEADER_END");
}

std::string bitshuffled(std::string_view plain, size_t element_bytes, size_t block_bytes) {
  const bool has_lz4 = block_bytes > 0;
  std::string stored =
      has_lz4 ? big_endian<uint64_t>(plain.size()) + big_endian<uint32_t>(block_bytes) : "";
  const size_t column_bytes = 8 * element_bytes;
  while (plain.size() >= column_bytes) {
    const size_t size =
        std::min(has_lz4 ? block_bytes : 8192, plain.size() / column_bytes * column_bytes);
    const std::string planes = bit_planes(plain.substr(0, size), element_bytes);
    std::string packed(2 * size + 16, '\0');
    packed.resize(LZ4_compress_default(planes.data(), packed.data(), static_cast<int>(size),
                                       static_cast<int>(packed.size())));
    stored += has_lz4 ? big_endian<uint32_t>(packed.size()) + packed : planes;
    plain.remove_prefix(size);
  }
  return stored.append(plain);
}

void write_hdf5(const std::filesystem::path& path, const Hdf5Recipe& recipe,
                const std::vector<float>& values) {
  const auto lock = recordings::lock_hdf5();
  const std::vector<hsize_t> shape(recipe.shape.begin(), recipe.shape.end());
  const std::vector<hsize_t> chunk(recipe.chunk.begin(), recipe.chunk.end());
  const hid_t type = hdf5_type_named(recipe.type);
  const Hdf5Id file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
  const Hdf5Id space(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
  const Hdf5Id creation(H5Pcreate(H5P_DATASET_CREATE));
  if (!chunk.empty())
    hdf5_checked(H5Pset_chunk(creation.get(), static_cast<int>(chunk.size()), chunk.data()));
  set_filter(creation.get(), recipe, H5Tget_size(type));
  const Hdf5Id dataset(
      H5Dcreate2(file.get(), "data", type, space.get(), H5P_DEFAULT, creation.get(), H5P_DEFAULT));
  for (const auto& [key, value] : filterbank_keys(recipe.changes))
    write_attribute(dataset.get(), key, value);
  if (values.empty()) return;
  if (recipe.filter == Filter::kBitshuffle || recipe.filter == Filter::kBitshuffleWithoutLz4)
    return write_bitshuffled(dataset.get(), recipe, values);
  hdf5_checked(
      H5Dwrite(dataset.get(), H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
}

}  // namespace chirpgrid
