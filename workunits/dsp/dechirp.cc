// Sines are the cost of confirming, so they are taken only at the head of each stretch. Within it a
// phasor advances by a step, and the step by a constant, since the phase is quadratic. Each product
// waits for the last, so two vectors of samples are turned side by side.

#include "workunits/dsp/dechirp.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "workunits/dsp/dechirp.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// factor * whole modulo 1. The product reaches a million turns, so its rounding error is added
// back.
double fraction_of_product(double factor, double whole) {
  const double product = factor * whole;
  return (product - std::nearbyint(product)) + std::fma(factor, whole, -product);
}

std::complex<double> phasor(ChirpPhase phase, double squared_samples, double samples) {
  return std::polar(1.0, 2 * std::numbers::pi *
                             (fraction_of_product(phase.per_sample_squared, squared_samples) +
                              fraction_of_product(phase.per_sample, samples)));
}

constexpr size_t kMaxLanes = 8;
using Tag = hn::CappedTag<double, kMaxLanes>;
using Vector = hn::Vec<Tag>;
constexpr size_t kLanes = hn::MaxLanes(Tag());

// In steps of the recurrence. Its rounding grows with the square of this.
constexpr uint32_t kStretchSteps = 512;

struct Complexes {
  Vector real;
  Vector imag;

  static Complexes load(const std::complex<double>* values) {
    Complexes loaded;
    hn::LoadInterleaved2(Tag(), reinterpret_cast<const double*>(values), loaded.real, loaded.imag);
    return loaded;
  }
  static Complexes all(std::complex<double> value) {
    return {hn::Set(Tag(), value.real()), hn::Set(Tag(), value.imag())};
  }
  [[nodiscard]] Complexes times(const Complexes& by) const {
    return {hn::NegMulAdd(imag, by.imag, hn::Mul(real, by.real)),
            hn::MulAdd(imag, by.real, hn::Mul(real, by.imag))};
  }
  [[nodiscard]] Complexes times_plus(const Complexes& by, const Complexes& added) const {
    return {hn::NegMulAdd(imag, by.imag, hn::MulAdd(real, by.real, added.real)),
            hn::MulAdd(imag, by.real, hn::MulAdd(real, by.imag, added.imag))};
  }
};

struct FromValues {
  const std::complex<double>* values;
  double gain = 1;

  Complexes operator()(size_t n) const {
    // A unit is larger than the caches, and the hardware stops looking ahead at each page.
    __builtin_prefetch(
        reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(values + n) + 4096));
    return Complexes::load(values + n);
  }
};

struct FromLevels {
  const int8_t* levels;
  double gain;  // It is left to the phasors.

  Complexes operator()(size_t n) const {
    static_assert(std::endian::native == std::endian::little);
    const auto pairs = hn::PromoteTo(
        hn::Rebind<int32_t, Tag>(),
        hn::LoadU(hn::Rebind<int16_t, Tag>(), reinterpret_cast<const int16_t*>(levels) + n));
    const auto real = hn::ShiftRight<24>(hn::ShiftLeft<24>(pairs));
    const auto imag = hn::ShiftRight<8>(pairs);
    return {hn::PromoteTo(Tag(), real), hn::PromoteTo(Tag(), imag)};
  }
};

// The phasors of kVectors vectors of neighbouring samples, as they move on by `stride` samples.
template <size_t kVectors>
class Chirp {
 public:
  using Phasors = std::array<Complexes, kVectors>;

  Chirp(ChirpPhase phase, double stride)
      : phase_(phase),
        stride_(stride),
        change_(phasor(phase, 2 * stride * stride, 0)),
        bend_(phasor(phase, 2, 0)) {
    for (size_t i = 0; i < kWidth; ++i)
      lane_ratios_[i] = phasor(phase, 2 * stride * static_cast<double>(i), 0);
  }

  // Of the samples from `n` on.
  [[nodiscard]] Phasors phasors_at(double n, double gain) const {
    Lanes lanes{gain * phasor(phase_, n * n, n)};
    std::complex<double> step = phasor(phase_, 2 * n + 1, 1);
    for (size_t i = 1; i < kWidth; ++i, step *= bend_) lanes[i] = lanes[i - 1] * step;
    return as_vectors(lanes);
  }

  // What takes them a stride further.
  [[nodiscard]] Phasors steps_at(double n) const {
    const std::complex<double> first = phasor(phase_, stride_ * (2 * n + stride_), stride_);
    Lanes lanes;
    for (size_t i = 0; i < kWidth; ++i) lanes[i] = first * lane_ratios_[i];
    return as_vectors(lanes);
  }

  [[nodiscard]] Complexes step_change() const { return Complexes::all(change_); }

 private:
  static constexpr size_t kWidth = kVectors * kLanes;
  using Lanes = std::array<std::complex<double>, kWidth>;

  static Phasors as_vectors(const Lanes& lanes) {
    Phasors vectors;
    for (size_t i = 0; i < kVectors; ++i) vectors[i] = Complexes::load(&lanes[i * kLanes]);
    return vectors;
  }

  ChirpPhase phase_;
  double stride_;
  std::complex<double> change_;
  std::complex<double> bend_;
  Lanes lane_ratios_;
};

template <size_t kVectors, class Source>
void turn_from(Source source, uint32_t first, ChirpPhase phase,
               std::span<std::complex<double>> out) {
  constexpr size_t kWidth = kVectors * kLanes;
  const Chirp<kVectors> chirp(phase, kWidth);
  const Complexes change = chirp.step_change();
  for (size_t done = 0; done < out.size();) {
    auto phasors = chirp.phasors_at(static_cast<double>(first + done), source.gain);
    auto steps = chirp.steps_at(static_cast<double>(first + done));
    for (const size_t end = std::min(done + kStretchSteps * kWidth, out.size()); done < end;) {
      for (size_t i = 0; i < kVectors; ++i, done += kLanes) {
        const Complexes turned = source(first + done).times(phasors[i]);
        hn::StoreInterleaved2(turned.real, turned.imag, Tag(),
                              reinterpret_cast<double*>(&out[done]));
        phasors[i] = phasors[i].times(steps[i]);
        steps[i] = steps[i].times(change);
      }
    }
  }
}

HWY_INLINE void keep(std::complex<double> sum, double& power) { power = std::norm(sum); }
HWY_INLINE void keep(std::complex<double> sum, std::complex<float>& rounded) { rounded = sum; }

// By Horner's rule, a piece's sum is turned back by each step as the next samples are added. So
// only its last samples need their phasors.
template <size_t kVectors, class Source, class Out>
void sum_from(Source source, uint32_t first, ChirpPhase phase, uint32_t run_length,
              std::span<Out> out) {
  constexpr size_t kWidth = kVectors * kLanes;
  constexpr size_t kStretch = kStretchSteps * kWidth;
  const size_t count = out.size() * run_length;
  const size_t piece = std::min<size_t>(run_length, kStretch);
  const Chirp<kVectors> backwards({-phase.per_sample_squared, -phase.per_sample}, kWidth);
  const Chirp<kVectors> by_pieces(phase, static_cast<double>(piece));
  const Complexes change = backwards.step_change();
  std::complex<double> amplitude;
  for (size_t done = 0; done < count;) {
    const double before = static_cast<double>(first + done) - kWidth;
    auto steps = backwards.steps_at(before);
    auto last_phasors = by_pieces.phasors_at(before + static_cast<double>(piece), source.gain);
    auto piece_steps = by_pieces.steps_at(before + static_cast<double>(piece));
    for (const size_t end = std::min(done + kStretch, count); done < end;) {
      std::array<Complexes, kVectors> sums;
      for (size_t i = 0; i < kVectors; ++i) sums[i] = Complexes::all(0);
      for (const size_t piece_end = done + piece; done < piece_end;) {
        for (size_t i = 0; i < kVectors; ++i, done += kLanes) {
          sums[i] = sums[i].times_plus(steps[i], source(first + done));
          steps[i] = steps[i].times(change);
        }
      }
      Complexes sum = Complexes::all(0);
      for (size_t i = 0; i < kVectors; ++i) {
        sum = sums[i].times_plus(last_phasors[i], sum);
        last_phasors[i] = last_phasors[i].times(piece_steps[i]);
        piece_steps[i] = piece_steps[i].times(by_pieces.step_change());
      }
      amplitude += std::complex(hn::GetLane(hn::SumOfLanes(Tag(), sum.real)),
                                hn::GetLane(hn::SumOfLanes(Tag(), sum.imag)));
      if ((done & (run_length - 1)) != 0) continue;
      keep(std::exchange(amplitude, 0), out[(done >> std::countr_zero(run_length)) - 1]);
    }
  }
}

// Calls work(source, vectors) with the most vectors that divide `length`.
template <class Work>
void with_source(SampleView samples, size_t length, Work work) {
  const auto with_width = [&](auto source) HWY_ATTR {
    if constexpr (kLanes == kMaxLanes) {
      if (length % (2 * kLanes) != 0) return work(source, std::integral_constant<size_t, 1>());
    }
    work(source, std::integral_constant<size_t, 2>());
  };
  samples.values != nullptr ? with_width(FromValues{samples.values})
                            : with_width(FromLevels{samples.levels, samples.gain});
}

HWY_FLATTEN void turn(SampleView samples, uint32_t first, ChirpPhase phase,
                      std::span<std::complex<double>> out) {
  with_source(samples, out.size(), [&](auto source, auto vectors) HWY_ATTR {
    turn_from<decltype(vectors)::value>(source, first, phase, out);
  });
}

HWY_FLATTEN void turn_and_sum(SampleView samples, uint32_t first, ChirpPhase phase,
                              uint32_t run_length, std::span<double> powers) {
  with_source(samples, run_length, [&](auto source, auto vectors) HWY_ATTR {
    sum_from<decltype(vectors)::value>(source, first, phase, run_length, powers);
  });
}

HWY_FLATTEN void turn_and_round(SampleView samples, uint32_t first, ChirpPhase phase,
                                uint32_t run_length, std::span<std::complex<float>> sums) {
  with_source(samples, run_length, [&](auto source, auto vectors) HWY_ATTR {
    sum_from<decltype(vectors)::value>(source, first, phase, run_length, sums);
  });
}

}  // namespace chirpgrid::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chirpgrid {

HWY_EXPORT(turn);
HWY_EXPORT(turn_and_sum);
HWY_EXPORT(turn_and_round);

void dechirp(SampleView samples, uint32_t first, ChirpPhase phase,
             std::span<std::complex<double>> out) {
  HWY_DYNAMIC_DISPATCH(turn)(samples, first, phase, out);
}

void dechirped_sums(SampleView samples, uint32_t first, ChirpPhase phase, uint32_t run_length,
                    std::span<std::complex<float>> sums) {
  HWY_DYNAMIC_DISPATCH(turn_and_round)(samples, first, phase, run_length, sums);
}

void dechirped_powers(SampleView samples, uint32_t first, ChirpPhase phase, uint32_t run_length,
                      std::span<double> powers) {
  HWY_DYNAMIC_DISPATCH(turn_and_sum)(samples, first, phase, run_length, powers);
}

}  // namespace chirpgrid
#endif
