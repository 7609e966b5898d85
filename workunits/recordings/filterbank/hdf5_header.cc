// Breakthrough Listen's HDF5 files. The dataset "data" is spectra x IFs x channels, and has
// SIGPROC's keys as attributes.

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <array>

#include "common/text.h"
#include "workunits/input_error.h"
#include "workunits/recordings/filterbank/filterbank.h"
#include "workunits/recordings/filterbank/hdf5_powers.h"
#include "workunits/recordings/formats.h"
#include "workunits/recordings/quantities.h"

namespace chirpgrid::recordings {
namespace {

// Nothing unless it holds one value. Some writers make that an array.
std::optional<Hdf5Id> attribute_of(hid_t dataset, const char* key) {
  if (hdf5_checked(H5Aexists(dataset, key)) == 0) return std::nullopt;
  Hdf5Id attribute(H5Aopen(dataset, key, H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(Hdf5Id(H5Aget_space(attribute.get())).get()) != 1)
    return std::nullopt;
  return attribute;
}

// The library trusts a type's description, and would reach outside a value by a damaged one.
bool is_sound_number(hid_t type) {
  const size_t bits = 8 * H5Tget_size(type);
  if (bits == 0 || bits > 128 || H5Tget_precision(type) == 0 ||
      static_cast<size_t>(H5Tget_offset(type)) + H5Tget_precision(type) > bits) {
    return false;
  }
  if (H5Tget_class(type) != H5T_FLOAT) return H5Tget_class(type) == H5T_INTEGER;
  size_t sign = 0;
  size_t exponent = 0;
  size_t exponent_bits = 0;
  size_t mantissa = 0;
  size_t mantissa_bits = 0;
  hdf5_checked(H5Tget_fields(type, &sign, &exponent, &exponent_bits, &mantissa, &mantissa_bits));
  return sign < bits && exponent + exponent_bits <= bits && mantissa + mantissa_bits <= bits &&
         exponent_bits > 0 && exponent_bits < 32 && mantissa_bits > 0;
}

std::string text_attribute(hid_t dataset, const char* key) {
  constexpr size_t kMaxTextBytes = 1 << 16;
  const std::optional<Hdf5Id> attribute = attribute_of(dataset, key);
  if (!attribute) return "";
  const Hdf5Id type(H5Aget_type(attribute->get()));
  if (H5Tget_class(type.get()) != H5T_STRING || H5Tget_size(type.get()) > kMaxTextBytes) return "";
  if (H5Tis_variable_str(type.get()) > 0) {
    char* text = nullptr;
    hdf5_checked(H5Aread(attribute->get(), type.get(), static_cast<void*>(&text)));
    const std::unique_ptr<char, herr_t (*)(void*)> owned(text, H5free_memory);
    return text == nullptr ? "" : trimmed(text);
  }
  std::string text(H5Tget_size(type.get()), '\0');
  hdf5_checked(H5Aread(attribute->get(), type.get(), text.data()));
  return trimmed(text.substr(0, text.find('\0')));
}

std::optional<double> number_attribute(hid_t dataset, const char* key) {
  const std::optional<Hdf5Id> attribute = attribute_of(dataset, key);
  if (!attribute) return std::nullopt;
  double value = 0;
  if (is_sound_number(Hdf5Id(H5Aget_type(attribute->get())).get())) {
    hdf5_checked(H5Aread(attribute->get(), H5T_NATIVE_DOUBLE, &value));
    return value;
  }
  const std::string text = text_attribute(dataset, key);
  return absl::SimpleAtod(text, &value) ? value : parse_sexagesimal(text);
}

Hdf5Id open_data(hid_t file) {
  // Enough for the usual 16 spectra of a few coarse channels, where the library decodes them.
  constexpr size_t kChunkCacheBytes = size_t{1} << 28;
  constexpr size_t kChunkCacheSlots = 10007;
  H5L_info_t link{};
  if (hdf5_checked(H5Lexists(file, "data", H5P_DEFAULT)) == 0)
    throw InputError("it is an HDF5 file, but no filterbank: it has no dataset \"data\"");
  hdf5_checked(H5Lget_info(file, "data", &link, H5P_DEFAULT));
  if (link.type == H5L_TYPE_EXTERNAL)
    throw InputError("its \"data\" is a link to another file: give that one");
  const Hdf5Id access(H5Pcreate(H5P_DATASET_ACCESS));
  hdf5_checked(H5Pset_chunk_cache(access.get(), kChunkCacheSlots, kChunkCacheBytes, 0));
  return Hdf5Id(H5Dopen2(file, "data", access.get()));
}

SampleType hdf5_type(hid_t dataset) {
  using enum SampleType::Number;
  const Hdf5Id type(H5Dget_type(dataset));
  if (!is_sound_number(type.get()))
    throw InputError("its data are neither integers nor floats, so they are no powers");
  return {false,
          H5Tget_class(type.get()) == H5T_FLOAT     ? kFloat
          : H5Tget_sign(type.get()) == H5T_SGN_NONE ? kUnsigned
                                                    : kSigned,
          static_cast<int>(8 * H5Tget_size(type.get())), H5Tget_order(type.get()) == H5T_ORDER_BE};
}

// DIMENSION_LABELS is not asked, since some files have it backwards.
void read_hdf5_shape(hid_t dataset, int64_t file_bytes, Filterbank& file) {
  constexpr double kMostValuesPerByte = 4096;  // Four times what gzip can reach.
  const Hdf5Id space(H5Dget_space(dataset));
  const int rank = hdf5_checked(H5Sget_simple_extent_ndims(space.get()));
  if (rank != 2 && rank != 3) {
    throw InputError(
        fmt::format("its data have {} dimensions, and not spectra, IFs and channels", rank));
  }
  std::array<hsize_t, 3> sizes{};
  hdf5_checked(H5Sget_simple_extent_dims(space.get(), sizes.data(), nullptr));
  if (rank == 2) sizes = {sizes[0], 1, sizes[1]};
  const auto [spectra, ifs, channels] = sizes;
  const std::string shape =
      fmt::format("{} spectra x {} IFs x {} channels", spectra, ifs, channels);
  if (ifs < 1 || ifs > kMaxIfs || channels < 1 || channels > kMaxSpectrumChannels)
    throw InputError("its data have " + shape + ", which is no filterbank's shape");
  if (static_cast<double>(spectra) * static_cast<double>(ifs * channels) >
      kMostValuesPerByte * static_cast<double>(file_bytes)) {
    throw InputError(
        fmt::format("it is damaged or unfinished: {} bytes cannot hold {}", file_bytes, shape));
  }
  file.spectra = static_cast<int64_t>(spectra);
  file.ifs = static_cast<int64_t>(ifs);
  file.channels = static_cast<int64_t>(channels);
  const std::optional<double> stated = number_attribute(dataset, "nchans");
  if (stated && *stated != static_cast<double>(channels)) {
    file.description.warnings.push_back(fmt::format(
        "its nchans is {}, but its data have {}, so its frequencies may be wrong", *stated, shape));
  }
}

}  // namespace

bool starts_like_hdf5(std::string_view first_bytes) {
  return first_bytes.starts_with("\x89HDF\r\n\x1a\n");
}

Filterbank hdf5_filterbank(const std::filesystem::path& path) {
  constexpr int64_t kLeastBytes = 256;  // Within a superblock, libhdf5 cannot tell a cut.
  const int64_t size_bytes = file_bytes(path)->size();
  if (size_bytes < kLeastBytes) throw InputError("it is cut short, or is not an HDF5 file");
  const auto lock = lock_hdf5();
  Hdf5Id dataset = open_data(open_hdf5(path).get());
  const auto number = [&](const char* key) { return number_attribute(dataset.get(), key); };
  Filterbank file;
  file.description.format = "hdf5";
  file.description.source_name = text_attribute(dataset.get(), "source_name");
  file.description.right_ascension_hours = number("src_raj");
  file.description.declination_degrees = number("src_dej");
  file.first_channel_mhz = number("fch1");
  file.channel_step_mhz = number("foff");
  file.spectrum_s = number("tsamp");
  file.start_mjd = number("tstart");
  file.fine_channels = number("nfpc");
  file.type = hdf5_type(dataset.get());
  read_hdf5_shape(dataset.get(), size_bytes, file);
  file.powers = hdf5_powers(path, std::move(dataset), file);
  return file;
}

}  // namespace chirpgrid::recordings
