// Sines are the cost of confirming, so they are taken only at the head of each stretch. Within it a
// phasor advances by a step, and the step by a constant, since the phase is quadratic.

#include "workunits/dsp/dechirp.h"

#include <algorithm>
#include <array>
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

// Rounding in the recurrence grows with the square of this.
constexpr uint32_t kStretch = 2048;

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
};

// Gives the turned samples of one stretch, a vector at a time.
class Turner {
 public:
  Turner(const std::complex<double>* samples, uint32_t first, ChirpPhase phase)
      : next_(samples + first) {
    const auto stride = static_cast<double>(hn::Lanes(Tag()));
    std::array<std::complex<double>, kMaxLanes> phasors;
    std::array<std::complex<double>, kMaxLanes> steps;
    for (size_t lane = 0; lane < hn::Lanes(Tag()); ++lane) {
      const auto n = static_cast<double>(first + lane);
      phasors[lane] = phasor(phase, n * n, n);
      steps[lane] = phasor(phase, stride * (2 * n + stride), stride);
    }
    phasors_ = Complexes::load(phasors.data());
    steps_ = Complexes::load(steps.data());
    step_change_ = Complexes::all(phasor(phase, 2 * stride * stride, 0));
  }

  Complexes next() {
    // A unit is larger than the caches, and the hardware stops looking ahead at each page.
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(next_) + 4096));
    const Complexes turned = Complexes::load(next_).times(phasors_);
    next_ += hn::Lanes(Tag());
    phasors_ = phasors_.times(steps_);
    steps_ = steps_.times(step_change_);
    return turned;
  }

 private:
  const std::complex<double>* next_;
  Complexes phasors_;
  Complexes steps_;
  Complexes step_change_;
};

HWY_FLATTEN void turn(const std::complex<double>* samples, uint32_t first, ChirpPhase phase,
                      std::span<std::complex<double>> out) {
  for (uint32_t done = 0; done < out.size(); done += kStretch) {
    Turner turner(samples, first + done, phase);
    const size_t end = std::min<size_t>(done + kStretch, out.size());
    for (size_t i = done; i < end; i += hn::Lanes(Tag())) {
      const Complexes turned = turner.next();
      hn::StoreInterleaved2(turned.real, turned.imag, Tag(), reinterpret_cast<double*>(&out[i]));
    }
  }
}

HWY_FLATTEN void turn_and_sum(const std::complex<double>* samples, uint32_t first, ChirpPhase phase,
                              uint32_t run_length, std::span<double> powers) {
  const size_t count = powers.size() * run_length;
  const uint32_t piece = std::min(run_length, kStretch);
  std::complex<double> amplitude;
  for (uint32_t done = 0; done < count;) {
    Turner turner(samples, first + done, phase);
    for (const size_t end = std::min<size_t>(done + kStretch, count); done < end;) {
      Complexes sum = Complexes::all(0);
      for (size_t i = 0; i < piece; i += hn::Lanes(Tag())) {
        const Complexes turned = turner.next();
        sum = {hn::Add(sum.real, turned.real), hn::Add(sum.imag, turned.imag)};
      }
      amplitude += std::complex(hn::GetLane(hn::SumOfLanes(Tag(), sum.real)),
                                hn::GetLane(hn::SumOfLanes(Tag(), sum.imag)));
      done += piece;
      if (done % run_length == 0)
        powers[done / run_length - 1] = std::norm(std::exchange(amplitude, 0));
    }
  }
}

}  // namespace chirpgrid::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chirpgrid {

HWY_EXPORT(turn);
HWY_EXPORT(turn_and_sum);

void dechirp(std::span<const std::complex<double>> samples, uint32_t first, ChirpPhase phase,
             std::span<std::complex<double>> out) {
  HWY_DYNAMIC_DISPATCH(turn)(samples.data(), first, phase, out);
}

void dechirped_powers(std::span<const std::complex<double>> samples, uint32_t first,
                      ChirpPhase phase, uint32_t run_length, std::span<double> powers) {
  HWY_DYNAMIC_DISPATCH(turn_and_sum)(samples.data(), first, phase, run_length, powers);
}

}  // namespace chirpgrid
#endif
