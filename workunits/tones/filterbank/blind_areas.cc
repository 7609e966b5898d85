#include "workunits/tones/filterbank/blind_areas.h"

namespace chirpgrid::tones::filterbank {
namespace {

constexpr size_t kMostBoxes = 256;

}  // namespace

void BlindAreas::add(int row, BinRange bins) {
  bins = bins.within(counted_);
  if (bins.count() == 0) return;
  std::vector<BinRange>& runs = rows_[row];
  if (!runs.empty() && runs.back().end == bins.first) {
    runs.back().end = bins.end;
  } else {
    runs.push_back(bins);
  }
}

void BlindAreas::add(const BlindAreas& other) {
  for (int row = 0; row < std::ssize(other.rows_); ++row) {
    for (const BinRange& run : other.rows_[row]) add(row, run);
  }
}

std::vector<BinRange> BlindAreas::joined(int row) const {
  std::vector<BinRange> sorted = rows_[row];
  std::ranges::sort(sorted, {}, &BinRange::first);
  std::vector<BinRange> runs;
  for (const BinRange& run : sorted) {
    if (runs.empty() || runs.back().end < run.first) runs.push_back(run);
    runs.back().end = std::max(runs.back().end, run.end);
  }
  return runs;
}

double BlindAreas::share() const {
  double area = 0;
  for (int row = 0; row < std::ssize(rows_); ++row) {
    for (const BinRange& run : joined(row)) area += run.count();
  }
  return area / counted_.count() / static_cast<double>(rows_.size());
}

// A run goes on the box of the row before, if the two are mostly the same bins.
std::vector<BlindBox> BlindAreas::boxes() const {
  const auto rows = static_cast<int>(rows_.size());
  std::vector<BlindBox> boxes;
  std::vector<BlindBox> open;
  const auto close = [&](const BlindBox& box) {
    if (2 * box.area() >= std::min(rows, kCellBins)) boxes.push_back(box);
  };
  for (int row = 0; row < rows; ++row) {
    std::vector<BlindBox> next;
    auto earlier = open.begin();
    for (const BinRange& run : joined(row)) {
      BlindBox& box = next.emplace_back(BlindBox{run, row, row + 1});
      for (; earlier != open.end() && earlier->bins.first < run.end; ++earlier) {
        const BinRange both{std::min(box.bins.first, earlier->bins.first),
                            std::max(box.bins.end, earlier->bins.end)};
        if (box.first_row == row && 2 * run.within(earlier->bins).count() >= both.count()) {
          box = {both, earlier->first_row, row + 1};
        } else {
          close(*earlier);
        }
      }
    }
    std::for_each(earlier, open.end(), close);
    open = std::move(next);
  }
  std::ranges::for_each(open, close);
  std::ranges::stable_sort(boxes, std::greater(), &BlindBox::area);
  boxes.resize(std::min(boxes.size(), kMostBoxes));
  return boxes;
}

}  // namespace chirpgrid::tones::filterbank
