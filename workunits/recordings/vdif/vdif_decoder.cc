// VDIF's samples are offset binary, and fill each word from its lowest bit up: channel by channel,
// and I before Q.

#include <algorithm>

#include "workunits/recordings/vdif/vdif_frames.h"

namespace chirpgrid::recordings {
namespace {

// The value of each code.
std::vector<float> vdif_levels(const VdifHeader& header) {
  constexpr int kMark5bEdv = 0xab;        // Its payload is Mark 5B's, with sign and magnitude bits.
  constexpr float kHigh = 3.316505F / 4;  // The best for noise, where the low level is 1/4.
  const bool is_mark5b = header.edv() == kMark5bEdv;
  if (header.bits() == 1) return {is_mark5b ? 0.5F : -0.5F, is_mark5b ? -0.5F : 0.5F};
  if (header.bits() == 2)
    return {-kHigh, is_mark5b ? 0.25F : -0.25F, is_mark5b ? -0.25F : 0.25F, kHigh};
  std::vector<float> levels(size_t{1} << header.bits());
  const float half = static_cast<float>(levels.size()) / 2;
  // The levels lie evenly about zero, but the recorders of 4 bits have one at zero.
  const float zero = header.bits() == 4 ? half : half - 0.5F;
  for (size_t code = 0; code < levels.size(); ++code)
    levels[code] = (static_cast<float>(code) - zero) / half;
  return levels;
}

class VdifDecoder : public SampleDecoder {
 public:
  VdifDecoder(std::shared_ptr<Bytes> bytes, std::vector<VdifThread> threads,
              std::vector<std::vector<VdifPlace>> places)
      : bytes_(std::move(bytes)),
        threads_(std::move(threads)),
        places_(std::move(places)),
        model_(threads_.front().header),
        levels_(vdif_levels(model_)) {}

  Decoded decode(const Stream& stream, int64_t first,
                 std::span<std::complex<float>> into) const override {
    const VdifPlace place = places_.at(stream.channel).at(stream.polarisation);
    const std::vector<VdifRun>& runs = threads_[place.thread].runs;
    const int64_t per_frame = model_.samples_in_frame();
    const int64_t frame = first / per_frame;
    const auto run = std::ranges::upper_bound(runs, frame, {}, &VdifRun::end);
    if (run == runs.end()) return {std::ssize(into), true};
    if (run->first > frame)
      return {std::min(run->first * per_frame - first, std::ssize(into)), true};

    // Frames that lie close together are read at once, with those of other threads between them.
    const int64_t step = run->step_bytes;
    const int64_t frames = std::min(run->end() - frame, step > 0 && step <= 8192 ? 32 : int64_t{1});
    const int64_t count = std::min((frame + frames) * per_frame - first, std::ssize(into));
    const auto word_offset = [&](int64_t sample) {
      return run->offset + (sample / per_frame - run->first) * step + model_.header_bytes() +
             4 * (value_index(sample % per_frame, place.channel) / per_word());
    };
    const int64_t start = word_offset(first);
    const std::string stored =
        bytes_->read_up_to(start, word_offset(first + count - 1) + 4 - start);
    for (int64_t done = 0, part = 0; done < count; done += part) {
      const int64_t within = (first + done) % per_frame;
      part = std::min(per_frame - within, count - done);
      unpack(stored.data() + word_offset(first + done) - start,
             value_index(within, place.channel) % per_word(), into.subspan(done, part));
    }
    return {count, false};
  }

 private:
  [[nodiscard]] int64_t per_word() const { return 32 / model_.sample_bits(); }
  [[nodiscard]] int64_t value_index(int64_t sample, int64_t channel) const {
    return sample * model_.channels() + channel;
  }

  // The first sample is number `slot` of the first word.
  void unpack(const char* words, int64_t slot, std::span<std::complex<float>> into) const {
    const int bits = model_.bits();
    const int sample_bits = model_.sample_bits();
    const bool is_complex = model_.is_complex();
    const uint32_t mask = (1U << bits) - 1;
    const int64_t slots = per_word();
    const int64_t slot_step = model_.channels() % slots;
    const int64_t byte_step = 4 * (model_.channels() / slots);
    const float* levels = levels_.data();
    int64_t at = 0;
    for (std::complex<float>& sample : into) {
      uint32_t word = 0;
      std::memcpy(&word, words + at, sizeof word);
      word >>= slot * sample_bits;
      sample = {levels[word & mask], is_complex ? levels[word >> bits & mask] : 0};
      slot += slot_step;
      at += byte_step + (slot >= slots ? 4 : 0);
      slot -= slot >= slots ? slots : 0;
    }
  }

  std::shared_ptr<Bytes> bytes_;
  std::vector<VdifThread> threads_;
  std::vector<std::vector<VdifPlace>> places_;
  VdifHeader model_;
  std::vector<float> levels_;
};

}  // namespace

std::shared_ptr<SampleDecoder> vdif_decoder(std::shared_ptr<Bytes> bytes,
                                            std::vector<VdifThread> threads,
                                            std::vector<std::vector<VdifPlace>> places) {
  return std::make_shared<VdifDecoder>(std::move(bytes), std::move(threads), std::move(places));
}

}  // namespace chirpgrid::recordings
