#include "workunits/split/filter_bank.h"

#include <algorithm>

#include "workunits/split/band_filter.h"
#include "workunits/split/kernels.h"
#include "workunits/split/octet_kernels.h"

namespace chirpgrid {

using split::kFoldedFrames;
using split::kFramesAtOnce;
using split::kMaxKernelLanes;
using split::kOctetLanes;

FilterBank::FilterBank(const StreamLayout& layout)
    : layout_(layout),
      tiling_(layout),
      filter_length_(layout.passes_through() ? 1 : int64_t{kFilterFrames} * layout.decimation + 1),
      padding_(int64_t{kFoldedFrames} * layout.decimation + layout.channels + kMaxKernelLanes),
      taps_(filter_length_ + 2 * padding_),
      // An odd number of cache lines, so that one channel's frames do not evict each other.
      stride_(((layout.channels / kMaxKernelLanes + 1) | 1) * kMaxKernelLanes),
      fft_(layout.channels) {
  std::ranges::copy(
      layout.passes_through() ? std::vector<float>{1} : band_filter_taps(layout.decimation),
      taps_.begin() + padding_);
  for (int band = 0; band < layout.bands; ++band) {
    const int channel = (layout.first_channel + band + layout.channels) % layout.channels;
    band_places_.push_back(fft_.places()[channel]);
  }
}

SampleRange FilterBank::input_of(int64_t tile) const {
  const int64_t samples = tiling_.frames() * layout_.decimation;
  const int64_t first = tile * samples / layout_.channels * layout_.channels;
  return {first, (tile + 1) * samples - first + filter_length_ + padding_};
}

int64_t FilterBank::work_bytes() const {
  const int64_t samples = input_of(0).count + int64_t{kFramesAtOnce + kPacketFrames} * stride_;
  return static_cast<int64_t>(samples * sizeof(std::complex<float>) +
                              tiling_.packets() * sizeof(Packet));
}

void FilterBank::fold_for_one_transform(int64_t first_frame, TileWork& work) const {
  const int64_t input_start = input_of(work.tile).first;
  const int64_t columns = layout_.channels;
  auto* folded = reinterpret_cast<float*>(work.folded.data());
  for (int64_t frame = 0; frame < kFramesAtOnce; frame += kFoldedFrames) {
    const int64_t start = (first_frame + frame) * layout_.decimation - input_start;
    const int64_t lead = start % columns;
    const int64_t span = lead + int64_t{kFoldedFrames - 1} * layout_.decimation + filter_length_;
    split::fold_frames({.real = &work.real[start - lead],
                        .imag = &work.imag[start - lead],
                        .taps = &taps_[padding_ - lead],
                        .rows = (span + columns - 1) / columns,
                        .columns = columns,
                        .decimation = layout_.decimation,
                        .out = folded + 2 * frame * stride_,
                        .out_stride = stride_});
  }
}

double FilterBank::run(TileWork& work) const {
  work.folded.resize(size_t{kFramesAtOnce / kOctetLanes} * stride_);
  work.channels.resize(size_t{kPacketFrames / kOctetLanes} * stride_);
  work.packets.resize(tiling_.packets());
  for (int64_t packet = 0; packet < tiling_.packets_a_band; ++packet) {
    for (int64_t frame = 0; frame < kPacketFrames; frame += kFramesAtOnce) {
      fold_for_one_transform(work.tile * tiling_.frames() + packet * kPacketFrames + frame, work);
      split::transform_frames(fft_, reinterpret_cast<const float*>(work.folded.data()), stride_,
                              &work.channels[frame / kOctetLanes * stride_]);
    }
    split::pack_frames({.frames = work.channels.data(),
                        .stride = stride_,
                        .places = band_places_,
                        .out = &work.packets[packet],
                        .out_stride = tiling_.packets_a_band});
  }

  constexpr size_t kStep = 61;  // A rough figure will do.
  double sum = 0;
  for (size_t i = 0; i < work.real.size(); i += kStep) {
    sum += std::norm(std::complex<double>(work.real[i], work.imag[i]));
  }
  return sum * kStep / static_cast<double>(work.real.size());
}

}  // namespace chirpgrid
