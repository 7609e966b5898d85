// Breakthrough Listen's HDF5 files. The dataset "data" is spectra x IFs x channels, and has
// SIGPROC's keys as attributes.

#include <fmt/core.h>

#include <array>

#include "workunits/input_error.h"
#include "workunits/recordings/filterbank/filterbank.h"
#include "workunits/recordings/filterbank/hdf5_attributes.h"
#include "workunits/recordings/filterbank/hdf5_powers.h"
#include "workunits/recordings/formats.h"
#include "workunits/recordings/observatories.h"

namespace chirpgrid::recordings {
namespace {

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
void read_hdf5_shape(hid_t dataset, int64_t file_bytes, std::optional<double> stated_channels,
                     Filterbank& file) {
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
  if (stated_channels && *stated_channels != static_cast<double>(channels)) {
    file.description.warnings.push_back(
        fmt::format("its nchans is {}, but its data have {}, so its frequencies may be wrong",
                    *stated_channels, shape));
  }
}

}  // namespace

bool starts_like_hdf5(std::string_view first_bytes) {
  return first_bytes.starts_with("\x89HDF\r\n\x1a\n");
}

Filterbank hdf5_filterbank(const std::filesystem::path& path) {
  constexpr int64_t kLeastBytes = 256;  // Within a superblock, libhdf5 cannot tell a cut.
  const std::shared_ptr<Bytes> bytes = open_file_bytes(path);
  if (bytes->size() < kLeastBytes) throw InputError("it is cut short, or is not an HDF5 file");
  const auto lock = lock_hdf5();
  Hdf5Id dataset = open_data(open_hdf5(path).get());
  const Hdf5Attributes keys(dataset.get(), *bytes);
  Filterbank file;
  file.description.format = "hdf5";
  file.description.source_name = keys.text("source_name");
  file.description.right_ascension_hours = keys.number("src_raj");
  file.description.declination_degrees = keys.number("src_dej");
  file.description.observatory = observatory_of_sigproc_id(keys.number("telescope_id"));
  file.description.is_barycentric = keys.number("barycentric") > 0;
  file.first_channel_mhz = keys.number("fch1");
  file.channel_step_mhz = keys.number("foff");
  file.spectrum_s = keys.number("tsamp");
  file.start_mjd = keys.number("tstart");
  file.fine_channels = keys.number("nfpc");
  file.type = hdf5_type(dataset.get());
  read_hdf5_shape(dataset.get(), bytes->size(), keys.number("nchans"), file);
  file.powers = hdf5_powers(bytes, std::move(dataset), file);
  return file;
}

}  // namespace chirpgrid::recordings
