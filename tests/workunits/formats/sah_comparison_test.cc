#include "tests/support/sah_comparison.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace chirpgrid {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::StartsWith;

std::string sah_peak(std::string_view type, double power, double frequency_hz = 1420e6) {
  return fmt::format("<{0}><peak_power>{1}</peak_power><freq>{2}</freq></{0}>\n", type, power,
                     frequency_hz);
}

TEST(SahComparison, AllowsRoundingAnyOrderAndAnyHeader) {
  EXPECT_THAT(sah_differences("<workunit_header><spike></spike></workunit_header>" +
                                  sah_peak("spike", 30) + sah_peak("spike", 40),
                              sah_peak("spike", 40.01) + sah_peak("spike", 30, 1420e6 + 0.004)),
              IsEmpty());
}

TEST(SahComparison, RefusesAnotherPowerFrequencyOrType) {
  for (const std::string& found : {sah_peak("spike", 30.01), sah_peak("spike", 30, 1420e6 + 0.006),
                                   sah_peak("autocorr", 30), sah_peak("best_spike", 30)}) {
    EXPECT_THAT(sah_differences(sah_peak("spike", 30), found),
                ElementsAre(StartsWith("missing: spike"), StartsWith("extra: ")));
  }
}

TEST(SahComparison, EachRecordNeedsAPartnerOfItsOwn) {
  const std::string one = sah_peak("pulse", 30);
  EXPECT_THAT(sah_differences(one + one, one), ElementsAre(StartsWith("missing: pulse")));
  EXPECT_THAT(sah_differences(one, one + one), ElementsAre(StartsWith("extra: pulse")));
  // The first agrees with both, and must leave the second its only partner.
  EXPECT_THAT(sah_differences(one + sah_peak("pulse", 30.008), one + sah_peak("pulse", 29.992)),
              IsEmpty());
}

TEST(SahComparison, TwoFilesWithNoRecordDoNotMatch) {
  EXPECT_THAT(sah_differences("", ""), testing::SizeIs(1));
}

}  // namespace
}  // namespace chirpgrid
