#include "workunits/dsp/clean/blind_map.h"

#include <cmath>

namespace chirpgrid::clean {
namespace {

constexpr int kBlindRows = 64;      // In time.
constexpr int kBlindColumns = 256;  // In frequency, from -0.5 on.
constexpr float kBlindingLoss = 0.3F;

}  // namespace

BlindMap::BlindMap(const Band& band) : band_(band), losses_(size_t{kBlindRows} * kBlindColumns) {}

Box BlindMap::cell(int row, int column) const {
  const double duration = static_cast<double>(band_.size()) / kBlindRows;
  return {row * duration, (row + 1) * duration, 1.0 * column / kBlindColumns - 0.5,
          (column + 1.0) / kBlindColumns - 0.5};
}

Box BlindMap::usable_part(Box box) const {
  return {std::max(box.first, 0.0), std::min(box.end, static_cast<double>(band_.size())),
          std::max(box.low, band_.usable_low), std::min(box.high, band_.usable_high)};
}

void BlindMap::add(const Box& box, double loss) {
  const double rows_a_sample = kBlindRows / static_cast<double>(band_.size());
  const double first = std::max(box.first * rows_a_sample, 0.0);
  const double end = std::min<double>(box.end * rows_a_sample, kBlindRows);
  const double low = std::max((box.low + 0.5) * kBlindColumns, 0.0);
  const double high = std::min<double>((box.high + 0.5) * kBlindColumns, kBlindColumns);
  for (auto row = static_cast<int>(first); row < end; ++row) {
    const double rows = std::min<double>(end, row + 1) - std::max<double>(first, row);
    for (auto column = static_cast<int>(low); column < high; ++column) {
      const double columns = std::min<double>(high, column + 1) - std::max<double>(low, column);
      losses_[row * kBlindColumns + column] += static_cast<float>(loss * rows * columns);
    }
  }
}

void BlindMap::add_exactly(const Box& box) {
  const Box part = usable_part(box);
  if (part.width() > 0 && part.duration() > 0) exact_.push_back(part);
}

// Runs of cells in one row, each joined to the box that it continues from the row before.
std::vector<Box> BlindMap::blinded() const {
  std::vector<Box> boxes;
  for (int row = 0; row < kBlindRows; ++row) {
    const float* losses = &losses_[size_t{kBlindColumns} * row];
    for (int column = 0; column < kBlindColumns; ++column) {
      if (losses[column] < kBlindingLoss) continue;
      Box run = cell(row, column);
      for (; column < kBlindColumns && losses[column] >= kBlindingLoss; ++column) {
        run.high = cell(row, column).high;
      }
      run = usable_part(run);
      if (run.width() <= 0) continue;
      const auto earlier = std::ranges::find_if(boxes, [&](const Box& box) {
        const double shared = std::min(box.high, run.high) - std::max(box.low, run.low);
        return box.end >= run.first && shared >= 0.5 * std::max(box.width(), run.width());
      });
      earlier == boxes.end() ? boxes.push_back(run) : earlier->enclose(run);
    }
  }
  boxes.insert(boxes.end(), exact_.begin(), exact_.end());
  return boxes;
}

double BlindMap::blinded_share() const {
  double area = 0;
  for (int row = 0; row < kBlindRows; ++row) {
    for (int column = 0; column < kBlindColumns; ++column) {
      const Box part = usable_part(cell(row, column));
      const float loss = losses_[row * kBlindColumns + column];
      area += std::max(part.width(), 0.0) * part.duration() * (loss < kBlindingLoss ? loss : 1);
    }
  }
  for (const Box& box : exact_) area += box.width() * box.duration();
  return std::min(
      area / (static_cast<double>(band_.size()) * (band_.usable_high - band_.usable_low)), 1.0);
}

}  // namespace chirpgrid::clean
