#include <cmath>

#include "tests/tones/made_up_units.h"
#include "workunits/tones/screen/stripe_screen.h"

namespace chirpgrid::tones {
namespace {

using testing::HasSubstr;
using testing::Optional;

class ToneCheck : public testing::TestWithParam<bool> {
 protected:
  [[nodiscard]] std::optional<std::string> fault_after(
      const std::function<void(v1::ToneResult&)>& change) const {
    v1::ToneResult result = honest;
    change(result);
    return unit.recheck(result.SerializeAsString()).fault;
  }

  [[nodiscard]] int audits_failed(const v1::ToneResult& result) const {
    int failed = 0;
    for (uint64_t seed = 0; seed < 20; ++seed)
      failed += unit.audit(result.SerializeAsString(), seed, std::nullopt) ? 1 : 0;
    return failed;
  }

  const v1::Unit noise =
      GetParam() ? voltage_noise(8, 5000, 2, 70) : power_noise(16, 8000, 204, 20);
  const ToneUnit unit{with_paths(noise, 30, 1.3)};
  const v1::ToneResult honest = searched_on_cpu(unit);
};

TEST_P(ToneCheck, AnHonestResultPassesAndGetsOneToneForEachPlanted) {
  const RecheckedResult checked = unit.recheck(honest.SerializeAsString());
  EXPECT_EQ(checked.fault, std::nullopt);
  EXPECT_EQ(checked.operations, unit.plan().operations());
  // Two may lie so close that they are one.
  EXPECT_THAT(unit.parse_checkpoint(checked.records).tones_size(),
              testing::AllOf(testing::Ge(28), testing::Le(30)));
  EXPECT_EQ(audits_failed(honest), 0);
}

TEST_P(ToneCheck, TheRecheckCatchesWhatIsAlteredOrInvented) {
  using Result = v1::ToneResult;
  EXPECT_THAT(fault_after([](Result& r) { r.mutable_paths(2)->set_sum(r.paths(2).sum() * 1.001); }),
              Optional(HasSubstr("has a sum of")));
  EXPECT_THAT(fault_after([](Result& r) { r.mutable_paths(2)->set_sum(NAN); }),
              Optional(HasSubstr("has a sum of")));
  EXPECT_THAT(fault_after([](Result& r) { r.mutable_paths(0)->set_point(~0U); }),
              Optional(HasSubstr("not in the search")));
  EXPECT_THAT(fault_after([](Result& r) { r.mutable_paths(0)->set_fan(1 << 30); }),
              Optional(HasSubstr("not in the search")));
  EXPECT_THAT(fault_after([](Result& r) { *r.mutable_paths(1) = r.paths(0); }),
              Optional(HasSubstr("shares its cell")));
  EXPECT_THAT(fault_after([](Result& r) { r.mutable_trace()->RemoveLast(); }),
              Optional(HasSubstr("trace")));
  EXPECT_THAT(fault_after([](Result& r) { r.Clear(); }), Optional(HasSubstr("ends before")));
  EXPECT_THAT(unit.recheck("\xff\xff").fault, Optional(HasSubstr("no result")));

  Result with_tone = honest;
  with_tone.add_tones()->set_cn0_hz(1e6);
  EXPECT_EQ(unit.recheck(with_tone.SerializeAsString()).records,
            unit.recheck(honest.SerializeAsString()).records);
}

TEST_P(ToneCheck, TheAuditCatchesSkippedWorkAndDroppedPaths) {
  v1::ToneResult half_done = honest;
  // Each other stripe borrows a true sum from the next.
  for (int i = 0; i + 1 < honest.trace_size(); i += 2) half_done.set_trace(i, honest.trace(i + 1));
  EXPECT_GE(audits_failed(half_done), 18);
  v1::ToneResult silent = honest;
  silent.clear_paths();
  EXPECT_GE(audits_failed(silent), 18);
}

TEST_P(ToneCheck, ATestUnitsPathIsFoundAndItsOmissionIsCaught) {
  for (uint64_t seed = 0; seed < 6; ++seed) {
    const PlantedSamples planted = analysis_of(noise).plant(noise, true, seed).value();
    v1::Unit test = noise;
    test.mutable_samples()->set_data(planted.data);
    const ToneUnit loaded(test);
    v1::ToneResult result = searched_on_cpu(loaded);
    EXPECT_EQ(loaded.compare(result.SerializeAsString(), planted.planted).omission, std::nullopt);
    result.clear_paths();
    EXPECT_THAT(loaded.compare(result.SerializeAsString(), planted.planted).omission,
                Optional(HasSubstr("lacks")));
  }
}

TEST_P(ToneCheck, AReplicasInventionBlamesNobody) {
  v1::ToneResult invented = honest;
  invented.mutable_paths(0)->set_point(honest.paths(0).point() < 200 ? 400 : 0);
  EXPECT_EQ(unit.compare(honest.SerializeAsString(), invented.SerializeAsString()).omission,
            std::nullopt);
}

auto places_of(const std::vector<Nomination>& nominations) {
  std::vector<std::tuple<uint32_t, uint32_t, uint32_t, float>> places;
  for (const Nomination& one : nominations)
    places.emplace_back(one.fan, one.drift, one.point, one.sum);
  std::ranges::sort(places);
  return places;
}

TEST(ToneAudit, ItsShortCutFindsWhatTheWholeStripeHolds) {
  for (const v1::Unit& made :
       {voltage_noise(8, 15000, 1, 70), with_paths(voltage_noise(3, 9000, 2, 40), 9, 1.02),
        with_paths(voltage_noise(21, 3000, 1, 20), 3, 30)}) {
    const ToneUnit unit(made);
    const std::string& samples = made.samples().data();
    StripeScreen screen;
    for (uint32_t trial = 0; trial < unit.plan().trials().size(); ++trial) {
      for (int32_t stripe = 0; stripe < unit.plan().trials()[trial].stripes; ++stripe) {
        std::vector<Nomination> all;
        std::vector<Nomination> likely;
        EXPECT_EQ(screen.screen_likely_paths(unit.plan(), samples, trial, stripe, likely),
                  screen.screen(unit.plan(), samples, trial, stripe, all));
        EXPECT_EQ(places_of(likely), places_of(all));
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Tones, ToneCheck, testing::Bool(),
                         [](const auto& named) { return named.param ? "Voltages" : "Filterbank"; });

}  // namespace
}  // namespace chirpgrid::tones
