#include "workunits/recordings/filterbank/hdf5_powers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <map>

#include "common/text.h"
#include "workunits/input_error.h"
#include "workunits/recordings/filterbank/bitshuffle.h"

namespace chirpgrid::recordings {
namespace {

using Axes = std::array<int64_t, 3>;  // Spectra, IFs and channels.

// A dataset of rank 2 has no axis of IFs.
std::array<hsize_t, 3> in_rank(const Axes& axes, int rank) {
  return {static_cast<hsize_t>(axes[0]), static_cast<hsize_t>(axes[rank == 2 ? 2 : 1]),
          static_cast<hsize_t>(axes[2])};
}

struct Hdf5Storage {
  int rank = 0;
  std::optional<Axes> chunk;
  std::optional<BitshuffleSettings> bitshuffle;
  bool needs_library = false;  // For its filters or its type.
};

void note_filters(hid_t creation, Hdf5Storage& storage) {
  const int filters = hdf5_checked(H5Pget_nfilters(creation));
  for (int i = 0; i < filters; ++i) {
    std::array<unsigned, 8> parameters{};
    size_t count = parameters.size();
    std::array<char, 32> name{};
    const H5Z_filter_t filter =
        hdf5_checked(H5Pget_filter2(creation, static_cast<unsigned>(i), nullptr, &count,
                                    parameters.data(), name.size() - 1, name.data(), nullptr));
    if (filter == kBitshuffleFilter) {
      storage.bitshuffle.emplace(parameters);
    } else if (H5Zfilter_avail(filter) <= 0) {
      throw InputError(
          fmt::format("it needs HDF5 filter {} ({}): name that plugin's folder in HDF5_PLUGIN_PATH",
                      filter, printable(name.data())));
    }
  }
  storage.needs_library |= filters > (storage.bitshuffle ? 1 : 0);
}

Hdf5Storage storage_of(hid_t dataset, SampleType type) {
  const Hdf5Id creation(H5Dget_create_plist(dataset));
  const Hdf5Id stored_type(H5Dget_type(dataset));
  const Hdf5Id native_type(H5Tget_native_type(stored_type.get(), H5T_DIR_ASCEND));
  Hdf5Storage storage;
  storage.rank = hdf5_checked(H5Sget_simple_extent_ndims(Hdf5Id(H5Dget_space(dataset)).get()));
  storage.needs_library = !can_unpack(type) || H5Tequal(stored_type.get(), native_type.get()) <= 0;
  if (H5Pget_layout(creation.get()) != H5D_CHUNKED) return storage;

  std::array<hsize_t, 3> sizes{};
  if (H5Pget_chunk(creation.get(), storage.rank, sizes.data()) != storage.rank)
    throw InputError("it is damaged: its chunks and its data differ in rank");
  storage.chunk = {static_cast<int64_t>(sizes[0]),
                   storage.rank == 2 ? 1 : static_cast<int64_t>(sizes[1]),
                   static_cast<int64_t>(sizes[storage.rank - 1])};
  double chunk_bytes = type.bits / 8.0;
  for (const int64_t size : *storage.chunk) chunk_bytes *= static_cast<double>(size);
  if (chunk_bytes < 1 || chunk_bytes >= 0x1p32)
    throw InputError(fmt::format("it is damaged: it gives its chunks {:g} bytes", chunk_bytes));
  unsigned unfiltered_edges = 0;
  hdf5_checked(H5Pget_chunk_opts(creation.get(), &unfiltered_edges));
  storage.needs_library |= unfiltered_edges != 0;
  note_filters(creation.get(), storage);
  return storage;
}

class LibraryPowers : public StoredPowers {
 public:
  LibraryPowers(Hdf5Id dataset, const Hdf5Storage& storage)
      : dataset_(std::move(dataset)), storage_(storage) {}

  void sum_ifs(const PowerBox& box, PowerTarget target) const override {
    std::vector<float> values(static_cast<size_t>(box.spectra.count * box.channels.count));
    for (int64_t i = 0; i < box.ifs.count; ++i) {
      read_floats({box.spectra.first, box.ifs.first + i, box.channels.first},
                  {box.spectra.count, 1, box.channels.count}, values.data());
      const SampleType floats{false, SampleType::Number::kFloat, 32};
      sum_packed_ifs(*bytes_in_memory(values.data(), values.size() * sizeof(float)),
                     {0, floats, 1, box.channels.count},
                     {{0, box.spectra.count}, {0, 1}, {0, box.channels.count}}, target.at(0, i, 0));
    }
  }

  [[nodiscard]] int64_t channels_stored_together() const override {
    return storage_.chunk ? storage_.chunk->back() : 1;
  }

  [[nodiscard]] hid_t dataset() const { return dataset_.get(); }

 private:
  void read_floats(const Axes& first, const Axes& count, float* values) const {
    const auto lock = lock_hdf5();
    const auto sizes = in_rank(count, storage_.rank);
    const Hdf5Id memory(H5Screate_simple(storage_.rank, sizes.data(), nullptr));
    const Hdf5Id part(H5Dget_space(dataset()));
    hdf5_checked(H5Sselect_hyperslab(part.get(), H5S_SELECT_SET,
                                     in_rank(first, storage_.rank).data(), nullptr, sizes.data(),
                                     nullptr));
    hdf5_checked(
        H5Dread(dataset(), H5T_NATIVE_FLOAT, memory.get(), part.get(), H5P_DEFAULT, values));
  }

  Hdf5Id dataset_;
  Hdf5Storage storage_;
};

// The parts of a range that lie in one chunk each.
std::vector<SampleRange> cut_at_chunks(SampleRange range, int64_t chunk_size) {
  std::vector<SampleRange> parts;
  for (int64_t first = range.first; first < range.end(); first = parts.back().end())
    parts.push_back({first, std::min(chunk_size - first % chunk_size, range.end() - first)});
  return parts;
}

class ChunkedPowers : public StoredPowers {
 public:
  ChunkedPowers(std::shared_ptr<Bytes> bytes, Hdf5Id dataset, const Hdf5Storage& storage,
                SampleType type)
      : bytes_(std::move(bytes)),
        library_(std::move(dataset), storage),
        storage_(storage),
        chunk_(*storage.chunk),
        type_(type) {}

  void sum_ifs(const PowerBox& box, PowerTarget target) const override {
    // Threads that read neighbouring channels share chunks. They start at different spectra, so
    // that they do not all wait while one finds a chunk's blocks.
    std::vector<SampleRange> rows = cut_at_chunks(box.spectra, chunk_[0]);
    std::rotate(rows.begin(), rows.begin() + reads_++ % std::ssize(rows), rows.end());
    const std::vector<SampleRange> layers = cut_at_chunks(box.ifs, chunk_[1]);
    const std::vector<SampleRange> columns = cut_at_chunks(box.channels, chunk_[2]);
    for (const SampleRange spectra : rows) {
      for (const SampleRange ifs : layers) {
        for (const SampleRange channels : columns) {
          sum_in_chunk({spectra, ifs, channels},
                       target.at(spectra.first - box.spectra.first, ifs.first - box.ifs.first,
                                 channels.first - box.channels.first));
        }
      }
    }
  }

 private:
  static constexpr size_t kRememberedChunks = 1 << 14;

  void sum_in_chunk(const PowerBox& box, PowerTarget target) const {
    PowerBox within = box;
    within.spectra.first %= chunk_[0];
    within.ifs.first %= chunk_[1];
    within.channels.first %= chunk_[2];
    const std::shared_ptr<Bytes> chunk =
        chunk_at({box.spectra.first - within.spectra.first, box.ifs.first - within.ifs.first,
                  box.channels.first - within.channels.first});
    // The library knows what a missing chunk is filled with, or what is wrong with the index.
    if (!chunk) return library_.sum_ifs(box, target);
    sum_packed_ifs(*chunk, {0, type_, chunk_[1], chunk_[2]}, within, target);
  }

  std::shared_ptr<Bytes> chunk_at(const Axes& corner) const {
    if (const std::lock_guard lock(mutex_); chunks_.contains(corner)) return chunks_[corner];
    std::shared_ptr<Bytes> chunk = open_chunk(corner);
    const std::lock_guard lock(mutex_);
    if (chunks_.size() == kRememberedChunks) chunks_.clear();
    return chunks_.try_emplace(corner, std::move(chunk)).first->second;
  }

  std::shared_ptr<Bytes> open_chunk(const Axes& corner) const {
    const auto place = find_chunk(library_.dataset(), in_rank(corner, storage_.rank).data());
    if (!place) return nullptr;
    std::shared_ptr<Bytes> chunk = part_of(bytes_, place->offset, place->size_bytes);
    if (storage_.bitshuffle && (place->skipped_filters & 1) == 0) {
      chunk = std::make_shared<BitshuffledChunk>(*bytes_, place->offset, place->size_bytes,
                                                 *storage_.bitshuffle);
    }
    if (chunk->size() != chunk_[0] * chunk_[1] * chunk_[2] * type_.size_bytes()) {
      throw InputError(
          fmt::format("its chunk at byte {} is damaged: its size is wrong", place->offset));
    }
    return chunk;
  }

  std::shared_ptr<Bytes> bytes_;
  LibraryPowers library_;
  Hdf5Storage storage_;
  Axes chunk_;
  SampleType type_;

  mutable std::atomic<int64_t> reads_ = 0;
  mutable std::mutex mutex_;
  mutable std::map<Axes, std::shared_ptr<Bytes>> chunks_;
};

}  // namespace

std::unique_ptr<StoredPowers> hdf5_powers(std::shared_ptr<Bytes> bytes, Hdf5Id dataset,
                                          const Filterbank& file) {
  const auto lock = lock_hdf5();
  const Hdf5Storage storage = storage_of(dataset.get(), file.type);
  if (!storage.needs_library && storage.chunk) {
    return std::make_unique<ChunkedPowers>(std::move(bytes), std::move(dataset), storage,
                                           file.type);
  }
  const haddr_t offset = storage.needs_library ? HADDR_UNDEF : H5Dget_offset(dataset.get());
  if (offset == HADDR_UNDEF) return std::make_unique<LibraryPowers>(std::move(dataset), storage);
  const int64_t size_bytes = file.spectra * file.ifs * file.channels * file.type.size_bytes();
  if (size_bytes > bytes->size() || offset > static_cast<haddr_t>(bytes->size() - size_bytes))
    throw InputError("it is damaged: its data would reach past its end");
  return packed_powers(std::move(bytes),
                       {static_cast<int64_t>(offset), file.type, file.ifs, file.channels});
}

}  // namespace chirpgrid::recordings
