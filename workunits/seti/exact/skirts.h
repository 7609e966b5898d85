// A strong signal also shows in the cells round its own, at wrong rates and other FFT lengths.
// Those weaker copies are its skirts, and the strongest rule does not report them.

#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "workunits/seti/exact/detection.h"

namespace chirpgrid {

// This holds the reported records, and tells whether a weaker one is more than their skirts.
class Skirts {
 public:
  explicit Skirts(const Plan& plan) : plan_(plan) {}
  // The records' coordinates must be in the plan.
  Skirts(const Plan& plan, const v1::Result& result);

  void add(const v1::SetiRecord& record);

  // Whether the records stronger than `score` may hide it: by holding its cell, by their skirts, or
  // by filling the row. That depends only on the cell, so a check can ask it of any detection
  // without knowing the cell's winner. A positive `slack` leans towards yes by that share, and a
  // negative one to no.
  [[nodiscard]] bool may_hide(uint32_t cell, double score, double slack = 0) const;

  // Whether they do hide a cell's winner. A spike stays if, at its own rate and FFT length, no
  // skirt reaches it.
  [[nodiscard]] bool hide(const Nomination& place, double score, double slack = 0) const;

 private:
  struct Source {
    Nomination::Type type;
    uint32_t cell;
    Spot spot;
    double fft_length;
    double drift;  // In bands a sample.
    double score;
  };

  // What the stronger records do to one cell.
  struct Cover {
    bool whole = false;
    double most_skirts = 0;  // At any rate and length.
    double own_skirts = 0;   // At those of the spike that was asked about.
  };

  [[nodiscard]] Source source_at(const Nomination& place, double score) const;
  [[nodiscard]] Cover cover(uint32_t cell, double score, const Source* spike) const;
  [[nodiscard]] bool is_under(const Cover& cover, double score) const;
  [[nodiscard]] double bands_to_centre(const Source& source, uint32_t cell) const;
  [[nodiscard]] double spike_skirt(const Source& spike, uint32_t cell) const;
  static double skirt_at(const Source& spike, const Source& weaker);

  const Plan& plan_;
  std::map<uint32_t, std::vector<Source>> rows_;
};

}  // namespace chirpgrid
