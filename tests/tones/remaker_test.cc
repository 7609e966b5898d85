#include "workunits/tones/voltages/remaker.h"

#include <map>

#include "common/crypto.h"
#include "tests/tones/made_up_units.h"

namespace chirpgrid::tones {
namespace {

// Two bands of two rows and two polarisations. Each spectrum has a source of its own.
struct Remaker : testing::Test {
  static constexpr uint32_t kFrames = 9 << 7;
  static constexpr size_t kBandBins = 1000;
  static constexpr size_t kUnitBins = 1500;

  Remaker() {
    recipe.set_row_frames(kFrames);
    std::minstd_rand random(1);
    for (const int first_bin : {-600, 400}) {
      v1::ToneRecipe::Band& band = *recipe.add_bands();
      band.set_first_bin(first_bin);
      band.set_bins(kBandBins);
      band.set_first_source(hashes.size());
      band.set_turns_per_frame(0.9371);
      for (int index = 0; index < 4; ++index) {
        v1::ToneRecipe::Spectrum& spectrum = *band.add_spectra();
        spectrum.set_phase_turns(0.1 * index);
        v1::ToneRecipe::Piece& piece = *spectrum.add_pieces();
        piece.set_source(index);
        piece.set_first_sample(3);
        piece.set_samples(kFrames - 3);
        std::string samples(2 * kFrames, '\0');
        for (size_t i = 0; i < samples.size(); ++i) {
          // The second polarisation shares some of the first's noise.
          const int shared = index % 2 == 1 ? static_cast<int8_t>(files[hashes.back()][i]) / 2 : 0;
          samples[i] = static_cast<char>(static_cast<int>(random() % 9) - 4 + shared);
        }
        files[hashes.emplace_back(sha256_hex(samples))] = samples;
      }
    }
  }

  RemadeSamples remake(const v1::ToneRecipe& steps) {
    return remaker->remake(unit, steps.SerializeAsString(),
                           {hashes, [&](const std::string& hash) { return files.at(hash); }});
  }

  const v1::Unit unit = voltage_noise(2, kUnitBins, 2, 1);
  v1::ToneRecipe recipe;
  std::vector<std::string> hashes;
  std::map<std::string, std::string> files;
  std::unique_ptr<SampleRemaker> remaker = make_voltage_remaker();
};

// With other bytes, clients would fetch every unit of a server of another version or processor.
TEST_F(Remaker, TheBytesAreTheSameEverywhere) {
  const RemadeSamples remade = remake(recipe);
  EXPECT_THAT(remade.missing, testing::IsEmpty());
  EXPECT_EQ(sha256_hex(remade.data).substr(0, 16), "49cd323fd174acdd");
}

TEST_F(Remaker, OnlyWhatNeedsAnAbsentSourceIsMissing) {
  const std::string whole = remake(recipe).data;
  hashes[3] = "";  // The lower band's last spectrum.
  hashes[4] = "";  // The upper band's first, against which its second is decorrelated.
  RemadeSamples remade = remake(recipe);
  std::vector<std::pair<size_t, size_t>> missing;
  for (const auto& [first_byte, size_bytes] : remade.missing) {
    missing.emplace_back(first_byte / 2, size_bytes / 2);
    remade.data.replace(first_byte, size_bytes, whole, first_byte, size_bytes);
  }
  EXPECT_EQ(missing, (decltype(missing){
                         {400, kBandBins}, {kUnitBins + 400, kBandBins}, {3 * kUnitBins, 400}}));
  EXPECT_TRUE(remade.data == whole);
}

TEST_F(Remaker, AnUnfitRecipeIsRefused) {
  using Band = v1::ToneRecipe::Band;
  const auto piece_of = [](Band& band) { return band.mutable_spectra(0)->mutable_pieces(0); };
  const std::vector<std::function<void(Band&)>> faults{
      [](Band& band) { band.set_bins(kFrames + 1); },
      [](Band& band) { band.set_first_bin(0); },
      [](Band& band) { band.add_spectra(); },
      [](Band& band) { band.set_turns_per_frame(NAN); },
      [](Band& band) { band.mutable_spectra(1)->set_phase_turns(INFINITY); },
      [](Band& band) { band.mutable_spectra(1)->add_pieces()->set_samples(1); },
      [&](Band& band) { piece_of(band)->set_first_frame(4); },
      [&](Band& band) { piece_of(band)->set_samples(UINT32_MAX); },
      [&](Band& band) { piece_of(band)->set_first_sample(UINT32_MAX); }};
  for (const auto& spoil : faults) {
    v1::ToneRecipe spoilt = recipe;
    spoil(*spoilt.mutable_bands(1));
    EXPECT_THROW(remake(spoilt), InputError) << spoilt.bands(1).ShortDebugString();
  }
  for (const uint32_t frames : {0U, 1009U, 1U << 31}) {
    recipe.set_row_frames(frames);
    EXPECT_THROW(remake(recipe), InputError) << frames;
  }
}

}  // namespace
}  // namespace chirpgrid::tones
