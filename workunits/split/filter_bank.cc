#include "workunits/split/filter_bank.h"

#include <algorithm>

#include "workunits/dsp/filters/band_filter.h"
#include "workunits/dsp/filters/kernels.h"
#include "workunits/dsp/filters/transforms.h"

namespace chirpgrid {

using split::kFoldedFrames;
using split::kFramesAtOnce;
using split::kGroupLanes;
using split::kMaxKernelLanes;

namespace {

// The median of short means, which a few wild samples do not move.
double usual_power(PartRows& rows, int64_t columns) {
  constexpr int64_t kStep = 61;
  constexpr int kSamplesAMean = 8;
  std::vector<double> means{0};
  int count = 0;
  int64_t column = 0;
  for (int64_t row = 0; row < rows.rows(); ++row, column -= columns) {
    for (; column < columns; column += kStep) {
      const float* real = rows.row(row) + column;
      means.back() += std::norm(std::complex<double>(real[0], real[rows.stride()])) / kSamplesAMean;
      if (++count % kSamplesAMean == 0) means.push_back(0);
    }
  }
  const auto middle = means.begin() + std::ssize(means) / 2;
  std::ranges::nth_element(means, middle);
  return *middle;
}

}  // namespace

FilterBank::FilterBank(const StreamLayout& layout)
    : layout_(layout),
      tiling_(layout),
      columns_(layout.passes_through() ? kPacketFrames : layout.channels),
      filter_length_(layout.passes_through() ? 1 : int64_t{kFilterFrames} * layout.decimation + 1),
      padding_(int64_t{kFoldedFrames} * layout.decimation + layout.channels + kMaxKernelLanes),
      taps_(filter_length_ + 2 * padding_),
      stride_(PartRows::stride_for(layout.channels)),
      fft_(layout.channels) {
  if (!layout.passes_through()) {
    std::ranges::copy(band_filter_taps(layout.decimation), taps_.begin() + padding_);
  }
  for (int band = 0; band < layout.bands; ++band) {
    const int channel = (layout.first_channel + band + layout.channels) % layout.channels;
    band_places_.push_back(fft_.places()[channel]);
  }
}

SampleRange FilterBank::input_of(int64_t tile) const {
  const int64_t samples = tiling_.frames() * layout_.decimation;
  const int64_t first = tile * samples / columns_ * columns_;
  const int64_t needed = (tile + 1) * samples - first + filter_length_;
  return {first, (needed / columns_ + 1) * columns_};
}

int64_t FilterBank::work_bytes() const {
  const int64_t rows = input_of(0).count / columns_ + kFramesAtOnce + kPacketFrames;
  const int64_t samples = rows * PartRows::stride_for(columns_);
  return static_cast<int64_t>(samples * sizeof(std::complex<float>) +
                              tiling_.packets() * sizeof(Packet));
}

void FilterBank::fold_for_one_transform(int64_t first_frame, TileWork& work) const {
  const int64_t input_start = input_of(work.tile).first;
  for (int64_t frame = 0; frame < kFramesAtOnce; frame += kFoldedFrames) {
    const int64_t start = (first_frame + frame) * layout_.decimation - input_start;
    const int64_t lead = start % columns_;
    const int64_t span = lead + int64_t{kFoldedFrames - 1} * layout_.decimation + filter_length_;
    const int64_t rows = (span + columns_ - 1) / columns_;
    split::fold_frames({.in = work.input.row(start / columns_),
                        .taps = &taps_[padding_ - lead],
                        .rows = rows,
                        .rows_after = work.input.rows() - start / columns_ - rows,
                        .columns = columns_,
                        .stride = stride_,
                        .decimation = layout_.decimation,
                        .out = work.folded.row(frame)});
  }
}

void FilterBank::copy_for_one_transform(int64_t packet, int64_t first_frame, TileWork& work) {
  const float* real = work.input.row(packet) + first_frame;
  for (int64_t frame = 0; frame < kFramesAtOnce; ++frame) {
    work.folded.row(frame)[0] = real[frame];
    work.folded.row(frame)[work.folded.stride()] = real[frame + work.input.stride()];
  }
}

double FilterBank::run(TileWork& work) const {
  work.folded.resize(kFramesAtOnce, layout_.channels);
  work.channels.resize(size_t{kPacketFrames / kGroupLanes} * stride_);
  work.packets.resize(tiling_.packets());
  for (int64_t packet = 0; packet < tiling_.packets_a_band; ++packet) {
    for (int64_t frame = 0; frame < kPacketFrames; frame += kFramesAtOnce) {
      if (layout_.passes_through()) {
        copy_for_one_transform(packet, frame, work);
      } else {
        fold_for_one_transform(work.tile * tiling_.frames() + packet * kPacketFrames + frame, work);
      }
      split::transform_frames(fft_, work.folded.row(0), stride_,
                              &work.channels[frame / kGroupLanes * stride_]);
    }
    split::pack_frames({.frames = work.channels.data(),
                        .stride = stride_,
                        .places = band_places_,
                        .out = &work.packets[packet],
                        .out_stride = tiling_.packets_a_band});
  }
  return usual_power(work.input, columns_);
}

}  // namespace chirpgrid
