// The smooth curve that a carrier's frequency follows, and the turning that goes with it.

#pragma once

#include <span>
#include <vector>

#include "workunits/dsp/clean/band.h"

namespace chirpgrid::clean {

// Where a carrier was seen in one spectrum.
struct PathPoint {
  double time = 0;
  double frequency = 0;   // It does not wrap at the band's edges.
  double error = 0;       // Of the frequency: one standard deviation.
  double ratio = 0;       // Its power over the noise in that spectrum.
  double contrast = 0;    // The same, but over the bins beside it where they have more.
  double prominence = 0;  // The same, on the side that has most.
  double power = 0;       // Of the carrier, if it lasts all through the spectrum.
};

class Path {
 public:
  enum class Shape : uint8_t {
    kAny,
    kSteadyInDoubt,  // Its error takes in the drift that the points seem to have.
    kSteady,
  };

  Path() = default;
  // A straight one.
  Path(double time, double frequency, double drift);
  // The polynomial of the lowest degree that the points, which are in order, leave room for.
  // A path that moves by under half of the `resolution`, and not
  // by far more than they scatter, is steady.
  Path(std::span<const PathPoint> points, double resolution, Shape shape = Shape::kAny);

  [[nodiscard]] size_t degree() const { return frequency_.size() - 1; }
  [[nodiscard]] bool is_steady() const { return frequency_.size() == 1; }
  [[nodiscard]] bool is_straight() const { return frequency_.size() <= 2; }
  [[nodiscard]] double frequency_at(double time) const;
  [[nodiscard]] double drift_at(double time) const;
  // One standard deviation, with what a more flexible curve would change. Only for a fitted path.
  [[nodiscard]] double frequency_error_at(double time) const;
  [[nodiscard]] double drift_error_at(double time) const;

  // exp(2 pi i phase) for the samples from `first` on. Sample n lies at time n + 1/2.
  void make_phasors(int64_t first, std::span<Sample> phasors) const;

 private:
  // Coefficients from the constant up, in a time that runs from -1 to 1 over the points.
  using Polynomial = std::vector<double>;

  [[nodiscard]] double scaled(double time) const { return (time - middle_) / half_span_; }
  void evaluate_phasors(int64_t first, std::span<Sample> phasors) const;

  double middle_ = 0;
  double half_span_ = 1;
  Polynomial frequency_{0};
  std::vector<Polynomial> doubts_;  // Independent errors of the curve.
};

}  // namespace chirpgrid::clean
