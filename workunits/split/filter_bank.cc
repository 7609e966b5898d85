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

namespace {

double rough_mean_power(PartRows& rows, int64_t columns) {
  constexpr int64_t kStep = 61;
  double sum = 0;
  double count = 0;
  int64_t column = 0;
  for (int64_t row = 0; row < rows.rows(); ++row, column -= columns) {
    for (; column < columns; column += kStep, ++count) {
      const float* real = rows.row(row) + column;
      sum += std::norm(std::complex<double>(real[0], real[rows.stride()]));
    }
  }
  return sum / count;
}

}  // namespace

FilterBank::FilterBank(const StreamLayout& layout)
    : layout_(layout),
      tiling_(layout),
      filter_length_(layout.passes_through() ? 1 : int64_t{kFilterFrames} * layout.decimation + 1),
      padding_(int64_t{kFoldedFrames} * layout.decimation + layout.channels + kMaxKernelLanes),
      taps_(filter_length_ + 2 * padding_),
      stride_(PartRows::stride_for(layout.channels)),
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
  const int64_t needed = (tile + 1) * samples - first + filter_length_;
  return {first, (needed / layout_.channels + 1) * layout_.channels};
}

int64_t FilterBank::work_bytes() const {
  const int64_t rows = input_of(0).count / layout_.channels + kFramesAtOnce + kPacketFrames;
  const int64_t samples = rows * stride_;
  return static_cast<int64_t>(samples * sizeof(std::complex<float>) +
                              tiling_.packets() * sizeof(Packet));
}

void FilterBank::fold_for_one_transform(int64_t first_frame, TileWork& work) const {
  const int64_t input_start = input_of(work.tile).first;
  const int64_t columns = layout_.channels;
  for (int64_t frame = 0; frame < kFramesAtOnce; frame += kFoldedFrames) {
    const int64_t start = (first_frame + frame) * layout_.decimation - input_start;
    const int64_t lead = start % columns;
    const int64_t span = lead + int64_t{kFoldedFrames - 1} * layout_.decimation + filter_length_;
    const int64_t rows = (span + columns - 1) / columns;
    split::fold_frames({.in = work.input.row(start / columns),
                        .taps = &taps_[padding_ - lead],
                        .rows = rows,
                        .rows_after = work.input.rows() - start / columns - rows,
                        .columns = columns,
                        .stride = stride_,
                        .decimation = layout_.decimation,
                        .out = work.folded.row(frame)});
  }
}

double FilterBank::run(TileWork& work) const {
  work.folded.resize(kFramesAtOnce, layout_.channels);
  work.channels.resize(size_t{kPacketFrames / kOctetLanes} * stride_);
  work.packets.resize(tiling_.packets());
  for (int64_t packet = 0; packet < tiling_.packets_a_band; ++packet) {
    for (int64_t frame = 0; frame < kPacketFrames; frame += kFramesAtOnce) {
      fold_for_one_transform(work.tile * tiling_.frames() + packet * kPacketFrames + frame, work);
      split::transform_frames(fft_, work.folded.row(0), stride_,
                              &work.channels[frame / kOctetLanes * stride_]);
    }
    split::pack_frames({.frames = work.channels.data(),
                        .stride = stride_,
                        .places = band_places_,
                        .out = &work.packets[packet],
                        .out_stride = tiling_.packets_a_band});
  }
  return rough_mean_power(work.input, layout_.channels);
}

}  // namespace chirpgrid
