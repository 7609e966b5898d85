// Samples in float64. Those of a recording's unit are bytes times one gain, and are kept so: that
// is an eighth of the memory, and reading a whole unit is most of what confirming a record costs.

#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace chirpgrid {

// Of either form. Like a span, it is made wherever one is wanted.
struct SampleView {
  // NOLINTNEXTLINE(google-explicit-constructor)
  SampleView(std::span<const std::complex<double>> all) : size(all.size()), values(all.data()) {}
  // NOLINTNEXTLINE(google-explicit-constructor)
  SampleView(const std::vector<std::complex<double>>& all) : SampleView(std::span(all)) {}
  SampleView(std::span<const int8_t> parts, double gain_of_parts)
      : size(parts.size() / 2), levels(parts.data()), gain(gain_of_parts) {}

  std::complex<double> operator[](size_t n) const {
    return values != nullptr ? values[n]
                             : std::complex(levels[2 * n] * gain, levels[2 * n + 1] * gain);
  }

  // Copies those from `first` on. Real is float or double.
  template <class Real>
  void read(size_t first, std::span<std::complex<Real>> out) const;

  size_t size;
  const std::complex<double>* values = nullptr;  // Without these, there are levels.
  const int8_t* levels = nullptr;                // A real and an imaginary part in turn.
  double gain = 1;
};

class ExactSamples {
 public:
  ExactSamples() = default;
  // NOLINTNEXTLINE(google-explicit-constructor)
  ExactSamples(std::vector<std::complex<double>> values) : values_(std::move(values)) {}
  ExactSamples(std::string levels, double gain) : levels_(std::move(levels)), gain_(gain) {}

  [[nodiscard]] SampleView view() const {
    if (levels_.empty()) return values_;
    return {{reinterpret_cast<const int8_t*>(levels_.data()), levels_.size()}, gain_};
  }
  // NOLINTNEXTLINE(google-explicit-constructor)
  operator SampleView() const { return view(); }
  [[nodiscard]] size_t size() const { return view().size; }
  std::complex<double> operator[](size_t n) const { return view()[n]; }

  // These two turn levels into values, which may then be changed.
  std::vector<std::complex<double>>& values();
  std::complex<double>& operator[](size_t n) { return values()[n]; }

 private:
  std::vector<std::complex<double>> values_;
  std::string levels_;
  double gain_ = 1;
};

// The sum of the squares of the samples first...first + count - 1.
double energy_of(SampleView samples, size_t first, size_t count);

}  // namespace chirpgrid
