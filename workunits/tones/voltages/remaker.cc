#include "workunits/tones/voltages/remaker.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <map>
#include <set>

#include "workunits/input_error.h"
#include "workunits/tones/plan/plan.h"
#include "workunits/tones/voltages/row_transform.h"
#include "workunits/unit_limits.h"

namespace chirpgrid::tones {
namespace {

// A band serves its own unit and the margins of two others, which usually come in a row.
constexpr size_t kRememberedBands = 3;
constexpr uint32_t kMostRecipeRowFrames = 1 << 21;
constexpr uint32_t kMostOddFactor = 15;              // Of a row's length.
constexpr int64_t kMostTransformedFrames = 1 << 26;  // It takes about a second.

void require_of_recipe(bool holds, const char* fault) {
  if (!holds) throw InputError(std::string("the unit's recipe is unfit: ") + fault);
}

void check_spectrum_recipe(const v1::ToneRecipe::Spectrum& spectrum, int64_t row_frames) {
  require_of_recipe(std::isfinite(spectrum.phase_turns()), "a phase is no number");
  int64_t end = 0;
  for (const v1::ToneRecipe::Piece& piece : spectrum.pieces()) {
    require_of_recipe(piece.first_frame() >= end && piece.samples() > 0, "pieces are out of order");
    end = int64_t{piece.first_frame()} + piece.samples();
  }
  require_of_recipe(end <= row_frames, "a piece lies outside its row");
}

v1::ToneRecipe parse_recipe(const std::string& bytes, const Plan& plan) {
  v1::ToneRecipe recipe;
  require_of_recipe(bytes.size() <= kMaxRecipeBytes && recipe.ParseFromString(bytes),
                    "it cannot be read");
  require_of_recipe(plan.of_voltages(), "the unit is not of voltages");
  const uint32_t frames = recipe.row_frames();
  require_of_recipe(frames > 0 && frames <= kMostRecipeRowFrames &&
                        frames >> std::countr_zero(frames) <= kMostOddFactor,
                    "its rows have a length that no split gives");
  const int64_t spectra = int64_t{plan.rows()} * plan.polarisations();
  require_of_recipe(recipe.bands_size() <= static_cast<int>(kMaxRecipeSources) &&
                        recipe.bands_size() * spectra * frames <= kMostTransformedFrames,
                    "it is too much work");
  int64_t end = std::numeric_limits<int64_t>::min();
  for (const BandRecipe& band : recipe.bands()) {
    require_of_recipe(band.first_bin() >= end, "bands are out of order");
    end = int64_t{band.first_bin()} + band.bins();
    require_of_recipe(band.spectra_size() == spectra && band.bins() <= frames &&
                          2 * spectra * band.bins() <= int64_t{kMaxUnitSampleBytes},
                      "a band does not fit the unit");
    require_of_recipe(std::isfinite(band.turns_per_frame()), "a frequency is no number");
    for (const v1::ToneRecipe::Spectrum& spectrum : band.spectra())
      check_spectrum_recipe(spectrum, frames);
  }
  return recipe;
}

std::string source_hash(const BandRecipe& band, uint32_t source, const RecipeSources& sources) {
  const size_t index = size_t{band.first_source()} + source;
  return index < sources.hashes.size() ? sources.hashes[index] : "";
}

// It is the same for every unit that has the band.
std::string band_identity(BandRecipe band, const RecipeSources& sources) {
  std::set<uint32_t> used;
  for (const v1::ToneRecipe::Spectrum& spectrum : band.spectra()) {
    for (const v1::ToneRecipe::Piece& piece : spectrum.pieces()) used.insert(piece.source());
  }
  std::string hashes;
  for (const uint32_t source : used) hashes += source_hash(band, source, sources) + ',';
  band.clear_first_bin();
  band.clear_first_source();
  return hashes + band.SerializeAsString();
}

std::vector<RemadeSamples::Range> joined_ranges(std::vector<RemadeSamples::Range> ranges) {
  std::ranges::sort(ranges, {}, &RemadeSamples::Range::first_byte);
  std::vector<RemadeSamples::Range> joined;
  for (const RemadeSamples::Range& range : ranges) {
    if (joined.empty() || joined.back().first_byte + joined.back().size_bytes < range.first_byte)
      joined.push_back({range.first_byte, 0});
    joined.back().size_bytes += range.size_bytes;
  }
  return joined;
}

class VoltageRemaker final : public SampleRemaker {
 public:
  [[nodiscard]] RemadeSamples remake(const v1::Unit& settings, const std::string& recipe_bytes,
                                     const RecipeSources& sources) override {
    const Plan plan(settings);
    const v1::ToneRecipe recipe = parse_recipe(recipe_bytes, plan);
    if (!transform_ || transform_->row_frames() != recipe.row_frames()) {
      transform_.emplace(recipe.row_frames());
      remembered_.clear();
    }
    RemadeSamples remade{std::string(plan.sample_bytes(), '\0'), {}};
    for (const BandRecipe& band : recipe.bands()) {
      const BandSpectra& spectra = spectra_of(band, plan.polarisations(), sources);
      copy_to_unit(band, spectra, plan.bins(), remade.data);
      const SampleRange bins = bins_in_unit(band, plan.bins());
      for (size_t i = 0; bins.count > 0 && i < spectra.is_made.size(); ++i) {
        if (spectra.is_made[i]) continue;
        remade.missing.push_back(
            {2 * (i * plan.bins() + bins.first), static_cast<size_t>(2 * bins.count)});
      }
    }
    remade.missing = joined_ranges(std::move(remade.missing));
    return remade;
  }

 private:
  struct RememberedBand {
    std::string identity;
    BandSpectra spectra;
  };

  // Valid until the next call.
  const BandSpectra& spectra_of(const BandRecipe& band, int64_t polarisations,
                                const RecipeSources& sources) {
    std::string identity = band_identity(band, sources);
    const auto known = std::ranges::find(remembered_, identity, &RememberedBand::identity);
    if (known != remembered_.end()) return known->spectra;

    std::map<std::string, std::optional<std::string>> loaded{{"", std::nullopt}};  // By hash.
    const auto read = [&](const v1::ToneRecipe::Piece& piece) -> std::optional<std::string> {
      const auto [source, is_new] = loaded.try_emplace(source_hash(band, piece.source(), sources));
      if (is_new) source->second = sources.read(source->first);
      if (!source->second) return std::nullopt;
      const size_t first = size_t{2} * piece.first_sample();
      const size_t size = size_t{2} * piece.samples();
      require_of_recipe(first + size <= source->second->size(), "a piece lies outside its source");
      return source->second->substr(first, size);
    };
    remembered_.push_back({std::move(identity), transform_->transform(band, polarisations, read)});
    if (remembered_.size() > kRememberedBands) remembered_.pop_front();
    return remembered_.back().spectra;
  }

  std::optional<RowTransform> transform_;
  std::deque<RememberedBand> remembered_;
};

}  // namespace

std::unique_ptr<SampleRemaker> make_voltage_remaker() { return std::make_unique<VoltageRemaker>(); }

}  // namespace chirpgrid::tones
