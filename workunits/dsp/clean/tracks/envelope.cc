#include "workunits/dsp/clean/tracks/envelope.h"

#include <cmath>

#include "workunits/dsp/clean/tracks/edges.h"
#include "workunits/dsp/clean/vectors.h"

namespace chirpgrid::clean {
namespace {

constexpr size_t kFitBlocks = 64;
// A term must hold this many times the noise's share, and a piece two terms' worth more.
constexpr double kTermPrice = 3;
constexpr double kTermsAPiece = 2;

using Terms = std::array<double, kEnvelopeTerms>;
using Coefficients = std::array<std::complex<double>, kEnvelopeTerms>;

Terms legendre_at(double x) {
  Terms values{1, x};
  for (size_t k = 2; k < kEnvelopeTerms; ++k) {
    values[k] = ((2.0 * k - 1) * x * values[k - 1] - (k - 1.0) * values[k - 2]) / k;
  }
  for (size_t k = 0; k < kEnvelopeTerms; ++k) values[k] *= std::sqrt(2.0 * k + 1);
  return values;
}

// The points and weights for a mean from `first` to `end`, by Gauss's rule of three in many parts.
template <class Visit>
void for_each_gauss_point(double first, double end, int parts, Visit visit) {
  constexpr std::array<std::pair<double, double>, 3> kRule{
      {{-0.7745966692414834, 5.0 / 18}, {0, 8.0 / 18}, {0.7745966692414834, 5.0 / 18}}};
  const double width = (end - first) / parts;
  for (int part = 0; part < parts; ++part) {
    for (const auto& [offset, weight] : kRule)
      visit(first + width * (part + (1 + offset) / 2), weight / parts);
  }
}

struct EnvelopeTables {
  // What the mean of each of a piece's blocks adds to its coefficients, by least squares.
  std::array<Terms, kFitBlocks> from_block{};
  // What each coefficient of a piece's second half adds to those of the whole.
  std::array<Terms, kEnvelopeTerms> from_half{};

  EnvelopeTables() {
    std::array<Terms, kFitBlocks> means{};
    for (size_t i = 0; i < kFitBlocks; ++i) {
      for_each_gauss_point(2.0 * i / kFitBlocks - 1, 2.0 * (i + 1) / kFitBlocks - 1, 32,
                           [&](double x, double weight) {
                             const Terms values = legendre_at(x);
                             for (size_t k = 0; k < kEnvelopeTerms; ++k)
                               means[i][k] += values[k] * weight;
                           });
    }
    // The blocks' means are so nearly orthogonal that repeated correction solves the equations.
    std::array<Terms, kEnvelopeTerms> overlaps{};
    for (const Terms& mean : means) {
      for (size_t j = 0; j < kEnvelopeTerms; ++j) {
        for (size_t k = 0; k < kEnvelopeTerms; ++k)
          overlaps[j][k] += mean[j] * mean[k] / kFitBlocks;
      }
    }
    for (size_t i = 0; i < kFitBlocks; ++i) {
      for (int round = 0; round < 200; ++round) {
        const Terms before = from_block[i];
        for (size_t k = 0; k < kEnvelopeTerms; ++k) from_block[i][k] += means[i][k] / kFitBlocks;
        for (size_t j = 0; j < kEnvelopeTerms; ++j) {
          for (size_t k = 0; k < kEnvelopeTerms; ++k)
            from_block[i][k] -= overlaps[j][k] * before[j];
        }
      }
    }
    for_each_gauss_point(0, 1, 4096, [&](double x, double weight) {
      const Terms whole = legendre_at(x);
      const Terms half = legendre_at(2 * x - 1);
      for (size_t j = 0; j < kEnvelopeTerms; ++j) {
        for (size_t k = 0; k < kEnvelopeTerms; ++k)
          from_half[j][k] += whole[k] * half[j] * weight / 2;
      }
    });
  }
};

const EnvelopeTables& envelope_tables() {
  static const EnvelopeTables tables;
  return tables;
}

// Chooses, from the shortest pieces up, whether a stretch is better as one piece or as its halves.
// A whole's coefficients follow exactly from its halves', so that the two can be compared however
// strong the carrier is.
class PieceChooser {
 public:
  PieceChooser(const Baseband& baseband, const EnvelopeLimits& limits,
               std::vector<EnvelopePiece>& pieces)
      : baseband_(baseband), limits_(limits), pieces_(pieces) {}

  bool in_edge = false;

  struct Choice {
    Coefficients coefficients{};
    double gain = 0;  // The energy that its pieces fit, less their price.
  };

  Choice choose(double first,
                double end) {  // NOLINT(misc-no-recursion): it halves, 20 times at most.
    const size_t earlier_pieces = pieces_.size();
    const double length = end - first;
    Choice choice;
    if (length >= 2 * limits_.shortest_piece) {
      const Choice left = choose(first, first + length / 2);
      const Choice right = choose(first + length / 2, end);
      choice = {join(left.coefficients, right.coefficients), left.gain + right.gain};
    } else {
      choice.coefficients = fit(first, end);
    }
    const double price =
        std::max(kTermPrice * baseband_.noise_during(first, end), limits_.least_power * length);
    const double samples_a_term = in_edge ? kLeastSamplesATerm : limits_.samples_a_term;
    const size_t most_terms =
        std::min(1 + static_cast<size_t>(length / samples_a_term), kEnvelopeTerms);
    double gain = -kTermsAPiece * price;
    for (size_t k = 0; k < most_terms; ++k) {
      gain += std::norm(choice.coefficients[k]) * length - price;
      if (gain <= choice.gain) continue;
      choice.gain = gain;
      pieces_.resize(earlier_pieces);
      pieces_.push_back({first, end, k + 1, choice.coefficients});
    }
    return choice;
  }

 private:
  [[nodiscard]] Coefficients fit(double first, double end) const {
    Coefficients coefficients{};
    const double block = (end - first) / kFitBlocks;
    std::complex<double> before = baseband_.sum_until(first);
    for (size_t i = 0; i < kFitBlocks; ++i) {
      const std::complex<double> after = baseband_.sum_until(first + block * (i + 1.0));
      const std::complex<double> mean = (after - before) / block;
      for (size_t k = 0; k < kEnvelopeTerms; ++k)
        coefficients[k] += mean * tables_.from_block[i][k];
      before = after;
    }
    return coefficients;
  }

  // The first half mirrors the second, which changes the sign of odd polynomials.
  [[nodiscard]] Coefficients join(const Coefficients& left, const Coefficients& right) const {
    Coefficients whole{};
    for (size_t j = 0; j < kEnvelopeTerms; ++j) {
      for (size_t k = j; k < kEnvelopeTerms; ++k) {
        whole[k] += tables_.from_half[j][k] * (right[j] + ((j + k) % 2 == 0 ? left[j] : -left[j]));
      }
    }
    return whole;
  }

  const EnvelopeTables& tables_ = envelope_tables();
  const Baseband& baseband_;
  const EnvelopeLimits& limits_;
  std::vector<EnvelopePiece>& pieces_;
};

CHIRPGRID_WIDE_VECTORS void evaluate_piece(const EnvelopePiece& piece, int64_t first,
                                           std::span<Sample> values) {
  const double step = 2 / (piece.end - piece.first);
  std::array<Sample, kEnvelopeTerms> weights;
  std::array<float, kEnvelopeTerms> rises;
  for (size_t k = 1; k < piece.terms; ++k) {
    weights[k] = Sample(piece.coefficients[k] * std::sqrt(2.0 * k + 1));
    rises[k] = static_cast<float>((2.0 * k - 1) / k);
  }
  const Floats offsets = Floats{0, 1, 2, 3, 4, 5, 6, 7} * static_cast<float>(step);
  const Sample mean(piece.coefficients[0]);
  for (int64_t done = 0; done < std::ssize(values); done += kLanes) {
    const double time = static_cast<double>(first + done) + 0.5 - piece.first;
    const Floats x = static_cast<float>(time * step - 1) + offsets;
    Floats older{};
    Floats newer = Floats{} + 1;
    Floats real = Floats{} + mean.real();
    Floats imag = Floats{} + mean.imag();
    for (size_t k = 1; k < piece.terms; ++k) {
      const Floats value = rises[k] * x * newer - (rises[k] - 1) * older;
      older = newer;
      newer = value;
      real += weights[k].real() * value;
      imag += weights[k].imag() * value;
    }
    std::array<Sample, kLanes> last;
    const int64_t left = std::ssize(values) - done;
    Floats* out = as_vectors(left < kLanes ? last.data() : &values[done]);
    out[0] = __builtin_shufflevector(real, imag, 0, 8, 1, 9, 2, 10, 3, 11);
    out[1] = __builtin_shufflevector(real, imag, 4, 12, 5, 13, 6, 14, 7, 15);
    if (left < kLanes) std::copy_n(last.begin(), left, &values[done]);
  }
}

}  // namespace

Envelope::Envelope(const Baseband& baseband, const SampleRanges& edges,
                   const EnvelopeLimits& limits) {
  PieceChooser chooser(baseband, limits, pieces_);
  int64_t done = baseband.range.first;
  const auto fit_until = [&](int64_t end) {
    if (end > done) chooser.choose(static_cast<double>(done), static_cast<double>(end));
    done = end;
  };
  for (const SampleRange edge : edges) {
    fit_until(edge.first);
    // No polynomial follows a filter's ringing, so those samples are taken out whole. Were the
    // weak ones left, they would add up over many edges.
    for (; edge.count <= kLongestRinging && done < edge.end(); ++done) {
      const auto time = static_cast<double>(done);
      const std::complex<double> sample = baseband.sum_until(time + 1) - baseband.sum_until(time);
      if (limits.least_power == 0 || std::norm(sample) > limits.least_power)
        pieces_.push_back({time, time + 1, 1, {sample}});
    }
    chooser.in_edge = true;
    fit_until(edge.end());
    chooser.in_edge = false;
  }
  fit_until(baseband.range.end());
}

double EnvelopePiece::power() const {
  double sum = 0;
  for (size_t k = 0; k < terms; ++k) sum += std::norm(coefficients[k]);
  return sum;
}

double Envelope::energy() const {
  double sum = 0;
  for (const EnvelopePiece& piece : pieces_) sum += piece.power() * (piece.end - piece.first);
  return sum;
}

// Each piece counts by its energy.
double Envelope::usual_power() const {
  double sum = 0;
  for (const EnvelopePiece& piece : pieces_)
    sum += std::pow(piece.power(), 2) * (piece.end - piece.first);
  return pieces_.empty() ? 0 : sum / energy();
}

void Envelope::evaluate(int64_t first, std::span<Sample> values) const {
  std::ranges::fill(values, 0);
  const int64_t end = first + std::ssize(values);
  for (auto piece = std::ranges::upper_bound(pieces_, first, {}, &EnvelopePiece::end);
       piece != pieces_.end() && piece->first < static_cast<double>(end); ++piece) {
    const int64_t own_end = std::min<int64_t>(std::llround(piece->end), end);
    const int64_t own_first = std::max<int64_t>(std::llround(piece->first), first);
    evaluate_piece(*piece, own_first, values.subspan(own_first - first, own_end - own_first));
  }
}

Envelope Envelope::lost_noise(const Path& path, const NoiseMap& noise,
                              std::mt19937_64& random) const {
  Envelope lost = *this;
  std::normal_distribution<double> normal(0, std::sqrt(0.5));
  const double whole_band = noise.mean_floor();
  for (EnvelopePiece& piece : lost.pieces_) {
    // A short piece reaches beyond a hump of the floor, and takes no more than all the noise.
    const double size = std::sqrt(
        std::min(noise_beside(noise, path, piece.first, piece.end) / (piece.end - piece.first),
                 whole_band * noise.track_level_during(piece.first, piece.end) /
                     static_cast<double>(piece.terms)));
    for (size_t k = 0; k < piece.terms; ++k) {
      piece.coefficients[k] = {size * normal(random), size * normal(random)};
    }
  }
  return lost;
}

}  // namespace chirpgrid::clean
