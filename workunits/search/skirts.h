// The strongest rule's choice among the winners of one row of cells.

#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "workunits/search/detection.h"

namespace chirpgrid {

// A strong signal also shows in the cells round its own, at wrong rates and other FFT lengths. This
// holds the reported records, and tells what a weaker one needs to be more than their skirts. That
// depends only on its cell, so it holds for the cell's losers as for its winner, and a check can
// judge any detection without knowing the winner.
class Skirts {
 public:
  explicit Skirts(const Plan& plan) : plan_(plan) {}
  // The records' coordinates must be in the plan.
  Skirts(const Plan& plan, const v1::Result& result);

  void add(const v1::Detection& record);

  // Whether the records stronger than `score` hide it: by holding its cell, by their skirts, or by
  // filling the row. A positive `slack` leans towards yes by that share, and a negative one to no.
  [[nodiscard]] bool hide(uint32_t cell, double score, double slack = 0) const;

 private:
  struct Source {
    v1::Detection::Type type;
    uint32_t cell;
    Spot spot;
    double fft_length;
    double drift;  // In bands a sample.
    double score;
  };

  [[nodiscard]] double bands_to_centre(const Source& source, uint32_t cell) const;
  [[nodiscard]] double spike_skirt(const Source& spike, uint32_t cell) const;

  const Plan& plan_;
  std::map<uint32_t, std::vector<Source>> rows_;
};

}  // namespace chirpgrid
