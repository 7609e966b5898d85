// Chunks are read and decoded outside the library's lock, which needs their addresses. Version 1.10
// gives an address only by going through all the chunks before it, whereas H5Dread_chunk finds one
// at once. So files are opened through a driver of our own, which can note where such a read would
// go without making it. Nor does it lock the file, which fails on many clusters' file systems.

#include "workunits/recordings/filterbank/hdf5_library.h"

#include <algorithm>
#include <limits>
#include <string>

#include "common/text.h"
#include "workunits/input_error.h"
#include "workunits/recordings/bytes.h"
#include "workunits/recordings/filterbank/bitshuffle.h"

#if H5_VERSION_GE(1, 13, 0)
#include <H5FDdevelop.h>
#include <H5Zdevelop.h>
#endif

namespace chirpgrid::recordings {
namespace {

// Both are guarded by the lock.
ChunkPlace* sought_chunk = nullptr;
std::string callback_failure;

// No exception may pass through the library.
bool succeeds(const auto& step) {
  try {
    step();
    return true;
  } catch (const std::exception& error) {
    callback_failure = error.what();
    return false;
  }
}

struct DriverFile : H5FD_t {
  std::shared_ptr<Bytes> bytes;
  haddr_t end_of_addresses = 0;
};

H5FD_t* open_for_driver(const char* name, unsigned, hid_t, haddr_t) {
  auto file = std::make_unique<DriverFile>();
  return succeeds([&] { file->bytes = open_file_bytes(name); }) ? file.release() : nullptr;
}

herr_t read_for_driver(H5FD_t* file, H5FD_mem_t kind, hid_t, haddr_t address, size_t size,
                       void* into) {
  if (sought_chunk != nullptr && kind == H5FD_MEM_DRAW) {
    sought_chunk->offset = static_cast<int64_t>(address);
    sought_chunk->size_bytes = static_cast<int64_t>(size);
    return 0;
  }
  // The library reads ahead, and expects zeros past the end.
  Bytes& bytes = *static_cast<DriverFile*>(file)->bytes;
  const std::span all(static_cast<char*>(into), size);
  const auto file_size = static_cast<haddr_t>(bytes.size());
  const size_t stored = std::min<haddr_t>(size, file_size - std::min(address, file_size));
  std::ranges::fill(all.subspan(stored), 0);
  return succeeds([&] { bytes.read(static_cast<int64_t>(address), all.first(stored)); }) ? 0 : -1;
}

hid_t register_driver() {
  H5FD_class_t driver{};
#if H5_VERSION_GE(1, 13, 2)
  driver.version = H5FD_CLASS_VERSION;
  driver.value = H5_VFD_RESERVED;
#endif
  driver.name = "chirpgrid";
  driver.maxaddr = std::numeric_limits<int64_t>::max();
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.open = open_for_driver;
  driver.close = [](H5FD_t* file) {
    delete static_cast<DriverFile*>(file);
    return 0;
  };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) {
    return static_cast<const DriverFile*>(file)->end_of_addresses;
  };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
    static_cast<DriverFile*>(file)->end_of_addresses = end;
    return 0;
  };
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) {
    return static_cast<haddr_t>(static_cast<const DriverFile*>(file)->bytes->size());
  };
  driver.read = read_for_driver;
  driver.write = [](H5FD_t*, H5FD_mem_t, hid_t, haddr_t, size_t, const void*) { return -1; };
  return hdf5_checked(H5FDregister(&driver));
}

// For the files that the library reads itself, such as those with a checksum as well.
size_t unshuffle_for_library(unsigned, size_t parameter_count, const unsigned* parameters,
                             size_t stored_bytes, size_t* buffer_bytes, void** buffer) {
  const auto unshuffle = [&] {
    const std::shared_ptr<Bytes> stored = bytes_in_memory(*buffer, stored_bytes);
    BitshuffledChunk chunk(*stored, 0, stored->size(),
                           BitshuffleSettings({parameters, parameter_count}));
    const std::string plain = chunk.read_up_to(0, chunk.size());
    void* resized = H5resize_memory(*buffer, plain.size());
    if (resized == nullptr) throw std::bad_alloc();
    *buffer = resized;
    *buffer_bytes = plain.copy(static_cast<char*>(resized), plain.size());
  };
  if (succeeds(unshuffle)) return *buffer_bytes;
  callback_failure = "one of its chunks is damaged: bitshuffle cannot decode it";
  return 0;
}

void register_bitshuffle() {
  H5Z_class2_t filter{};
  filter.version = H5Z_CLASS_T_VERS;
  filter.id = kBitshuffleFilter;
  filter.decoder_present = 1;
  filter.name = "bitshuffle";
  filter.filter = unshuffle_for_library;
  hdf5_checked(H5Zregister(&filter));
}

}  // namespace

std::unique_lock<std::recursive_mutex> lock_hdf5() {
  static std::recursive_mutex mutex;
  std::unique_lock lock(mutex);
  // After a damaged file, its tidying at exit prints complaints.
  [[maybe_unused]] static const herr_t untidy = H5dont_atexit();
  [[maybe_unused]] thread_local const herr_t silent = H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return lock;
}

void throw_hdf5_error() {
  if (!callback_failure.empty()) throw InputError(std::exchange(callback_failure, ""));
  std::string cause = "libhdf5 cannot read it";
  const auto note_innermost = [](unsigned, const H5E_error2_t* error, void* text) {
    const std::string detail = cleaned(error->desc != nullptr ? error->desc : "", 200);
    *static_cast<std::string*>(text) =
        error->min_num == H5E_NOTHDF5     ? "it is not an HDF5 file, or its start is damaged"
        : error->min_num == H5E_TRUNCATED ? "it is cut short (libhdf5: " + detail + ")"
                                          : "it is damaged (libhdf5: " + detail + ")";
    return 1;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_innermost, &cause);
  throw InputError(cause);
}

Hdf5Id::~Hdf5Id() {
  if (id_ < 0) return;
  const auto lock = lock_hdf5();
  H5Idec_ref(id_);
}

Hdf5Id open_hdf5(const std::filesystem::path& path) {
  const auto lock = lock_hdf5();
  static const hid_t driver = register_driver();
  register_bitshuffle();
  const Hdf5Id access(H5Pcreate(H5P_FILE_ACCESS));
  hdf5_checked(H5Pset_driver(access.get(), driver, nullptr));
  return Hdf5Id(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access.get()));
}

std::optional<ChunkPlace> find_chunk(hid_t dataset, const hsize_t* corner) {
  const auto lock = lock_hdf5();
  ChunkPlace place;
  char never_filled = 0;
  sought_chunk = &place;
#if H5_VERSION_GE(2, 0, 0)
  const auto read_chunk = H5Dread_chunk1;
#else
  const auto read_chunk = H5Dread_chunk;
#endif
  const herr_t result =
      read_chunk(dataset, H5P_DEFAULT, corner, &place.skipped_filters, &never_filled);
  sought_chunk = nullptr;
  return result >= 0 && place.size_bytes > 0 ? std::optional(place) : std::nullopt;
}

}  // namespace chirpgrid::recordings
