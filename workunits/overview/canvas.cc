#include "workunits/overview/canvas.h"

#include <algorithm>
#include <cmath>

#include "workunits/overview/colours.h"

namespace chirpgrid::overview {
namespace {

constexpr float kNothing = -INFINITY;
constexpr int kColumnsInANarrowOne = 4;
constexpr double kEdgeSlack = 1e-6;  // In channels or rows: what only rounding puts past an edge.

float strongest_of(std::span<const float> powers) {
  float most = kNothing;
  for (const float power : powers) most = power > most && power < INFINITY ? power : most;
  return most;
}

double decibels(double ratio) {
  return ratio > 0 ? std::max<double>(10 * std::log10(ratio), kZeroDb) : kZeroDb;
}

double rounded(double db) { return std::round(db * 1e4) / 1e4; }

std::vector<float> narrowed(std::span<const float> pixels) {
  std::vector<float> fewer;
  for (size_t i = 0; i < pixels.size(); i += kColumnsInANarrowOne) {
    fewer.push_back(strongest_of(pixels.subspan(i, kColumnsInANarrowOne)));
  }
  return fewer;
}

// A filterbank's few spectra each fill many rows, which are coloured only once.
struct DistinctRows {
  std::vector<float> pixels;
  std::vector<int> heights;
};

DistinctRows distinct_rows(std::span<const float> pixels) {
  DistinctRows rows;
  for (size_t first = 0; first < pixels.size(); first += kColumns) {
    const std::span<const float> row = pixels.subspan(first, kColumns);
    if (first > 0 && std::ranges::equal(row, pixels.subspan(first - kColumns, kColumns))) {
      ++rows.heights.back();
      continue;
    }
    rows.pixels.insert(rows.pixels.end(), row.begin(), row.end());
    rows.heights.push_back(1);
  }
  return rows;
}

}  // namespace

Canvas::Canvas(const Patch& box)
    : box_(box),
      pixels_(size_t{kRows} * kColumns, kNothing),
      columns_(kColumns, {0, 0, kNothing}) {}

std::span<const float> Canvas::channels_in(int column, const Channels& channels) const {
  const double column_hz = (box_.high_hz - box_.low_hz) / kColumns;
  const double left = (box_.low_hz - channels.low_hz + column * column_hz) / channels.channel_hz;
  const auto index = [&](double place) {
    return static_cast<size_t>(std::clamp(place, 0.0, static_cast<double>(channels.powers.size())));
  };
  const size_t first = index(std::floor(left + kEdgeSlack));
  const size_t end = index(std::ceil(left + column_hz / channels.channel_hz - kEdgeSlack));
  return channels.powers.subspan(first, std::max(first, end) - first);
}

void Canvas::add_row(double first_s, double last_s, const Channels& channels) {
  const auto row_at = [&](double time_s) {
    return kRows * (time_s - box_.first_s) / (box_.last_s - box_.first_s);
  };
  const int first = std::clamp(static_cast<int>(std::lround(row_at(first_s))), 0, kRows - 1);
  const int end = std::clamp(static_cast<int>(std::lround(row_at(last_s))), first + 1, kRows);
  for (int column = 0; column < kColumns; ++column) {
    const float power = strongest_of(channels_in(column, channels));
    for (int row = first; row < end; ++row) {
      float& pixel = pixels_[row * kColumns + column];
      pixel = std::max(pixel, power);
    }
  }
}

void Canvas::add_mean(double duration_s, const Channels& channels) {
  const double weight = duration_s * channels.channel_hz;
  for (int i = 0; i < kColumns; ++i) {
    Column& column = columns_[i];
    for (const float power : channels_in(i, channels)) {
      if (!std::isfinite(power)) continue;
      column.weighted_sum += weight * power;
      column.weight += weight;
      column.peak = std::max(column.peak, power);
    }
  }
}

void Canvas::add(const Canvas& other) {
  for (size_t i = 0; i < pixels_.size(); ++i) pixels_[i] = std::max(pixels_[i], other.pixels_[i]);
  for (int i = 0; i < kColumns; ++i) {
    columns_[i].weighted_sum += other.columns_[i].weighted_sum;
    columns_[i].weight += other.columns_[i].weight;
    columns_[i].peak = std::max(columns_[i].peak, other.columns_[i].peak);
  }
}

void Canvas::add_spectra(double lift, double reference, v1::OverviewPanel& panel) const {
  const auto edge_hz = [&](int column) {
    return std::lerp(box_.low_hz, box_.high_hz, 1.0 * column / kColumns);
  };
  v1::OverviewPanel::Spectrum* stretch = nullptr;
  for (int i = 0; i < kColumns; ++i) {
    const Column& column = columns_[i];
    // Channels that were set to zero have no level in decibels.
    const double mean = column.weighted_sum / column.weight + lift;
    if (!(mean > 0)) {
      stretch = nullptr;
      continue;
    }
    if (stretch == nullptr) (stretch = panel.add_spectra())->set_low_hz(edge_hz(i));
    stretch->set_high_hz(edge_hz(i + 1));
    stretch->add_mean_db(rounded(decibels(mean / reference)));
    stretch->add_peak_db(rounded(decibels((column.peak + lift) / reference)));
  }
}

v1::RecordingOverview::Picture Canvas::picture() const {
  v1::RecordingOverview::Picture picture;
  v1::OverviewPanel& panel = *picture.mutable_panel();
  panel.set_low_hz(box_.low_hz);
  panel.set_high_hz(box_.high_hz);
  panel.set_first_s(box_.first_s);
  panel.set_last_s(box_.last_s);
  std::vector<double> means;
  for (const Column& column : columns_) {
    if (column.weighted_sum != 0) means.push_back(column.weighted_sum / column.weight);
  }
  if (means.empty()) return picture;
  std::ranges::sort(means);
  // A filterbank whose mean was taken out has negative powers, so it is lifted clear of zero.
  const double lift = means.front() < 0 ? -2.0 * means.front() + strongest_of(pixels_) : 0;
  const double reference = means[means.size() / 2] + lift;
  add_spectra(lift, reference, panel);

  auto [pixels_db, heights] = distinct_rows(pixels_);
  for (float& pixel : pixels_db) {
    if (pixel != kNothing) pixel = static_cast<float>(decibels((pixel + lift) / reference));
  }
  panel.set_has_blanks(std::ranges::count(pixels_, kNothing) > 0);
  const ColourScale scale(pixels_db);
  for (const double db : scale.steps_db()) panel.add_scale_db(rounded(db));
  picture.set_png(scale.png(pixels_db, heights));
  picture.set_narrow_png(scale.png(narrowed(pixels_db), heights));
  return picture;
}

}  // namespace chirpgrid::overview
