// Keeps count of where cleaning has cost a weak tone its amplitude.

#pragma once

#include <vector>

#include "workunits/dsp/clean/band.h"

namespace chirpgrid::clean {

// A part of the plane of time and frequency. Its frequencies do not wrap.
struct Box {
  double first = 0;
  double end = 0;
  double low = 0;
  double high = 0;

  [[nodiscard]] double duration() const { return end - first; }
  [[nodiscard]] double width() const { return high - low; }
  void enclose(const Box& other) {
    *this = {std::min(first, other.first), std::max(end, other.end), std::min(low, other.low),
             std::max(high, other.high)};
  }
};

class BlindMap {
 public:
  explicit BlindMap(const Band& band);

  // `loss` is the share of the amplitude that went.
  void add(const Box& box, double loss);
  // For one that is too narrow to show in the map's cells.
  void add_exactly(const Box& box);

  // Within the usable band, where a tone lost 3 dB or more.
  [[nodiscard]] std::vector<Box> blinded() const;
  // Of the usable band, all losses together.
  [[nodiscard]] double blinded_share() const;

 private:
  [[nodiscard]] Box usable_part(Box box) const;
  [[nodiscard]] Box cell(int row, int column) const;

  const Band& band_;
  std::vector<float> losses_;
  std::vector<Box> exact_;
};

}  // namespace chirpgrid::clean
