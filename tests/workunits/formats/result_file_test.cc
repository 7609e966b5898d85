#include "workunits/seti/formats/files.h"

#include <gmock/gmock.h>

#include "workunits/formats/sky_position.h"

namespace chirpgrid {
namespace {

// Crosses 0 h at noon of its first day.
v1::Unit unit_with_pointings() {
  v1::Unit unit;
  unit.set_name("a \"name\"");
  unit.set_start_julian_date(100);
  for (const auto& [date, hours, degrees] : {std::tuple{100, 23, 10}, {101, 1, 20}, {102, 2, 0}}) {
    v1::Pointing& pointing = *unit.add_pointings();
    pointing.set_julian_date(date);
    pointing.set_right_ascension_hours(hours);
    pointing.set_declination_degrees(degrees);
  }
  return unit;
}

v1::Result result_with_a_pulse() {
  v1::Result result;
  v1::SetiRecord& pulse = *result.add_detections();
  pulse.set_type(v1::Detection::PULSE);
  pulse.set_time_s(21600);
  pulse.set_peak_power(1.0 / 3);
  pulse.set_score(2);
  pulse.set_profile_length(3);
  pulse.set_profile(std::string("\0\xff\x07", 3));
  return result;
}

TEST(Pointing, FollowsTheShortWayRoundAndRunsOnPastTheEnd) {
  const v1::Unit unit = unit_with_pointings();
  EXPECT_EQ(pointing_at(unit, 0.25 * 86400).right_ascension_hours(), 23.5);
  EXPECT_EQ(pointing_at(unit, 0.75 * 86400).right_ascension_hours(), 0.5);
  EXPECT_EQ(pointing_at(unit, 1.5 * 86400).declination_degrees(), 10);
  EXPECT_EQ(pointing_at(unit, 3 * 86400).declination_degrees(), -20);
}

TEST(Pointing, NeedsNoSecondPointing) {
  v1::Unit unit = unit_with_pointings();
  unit.mutable_pointings()->DeleteSubrange(1, 2);
  EXPECT_EQ(pointing_at(unit, 500).right_ascension_hours(), 23);
  unit.clear_pointings();
  EXPECT_EQ(pointing_at(unit, 86400).julian_date(), 101);
}

TEST(StartDate, DaysFromARecordingsStartAreNoDate) {
  v1::Unit unit;
  for (const double date : {0.0, 2e-8, 30.0, 2451606.5}) {
    unit.set_start_julian_date(date);
    EXPECT_EQ(has_start_date(unit), date == 2451606.5) << date;
  }
}

TEST(SahResult, HasSetiAtHomesLayout) {
  const std::string text = format_result_sah(unit_with_pointings(), result_with_a_pulse());
  EXPECT_THAT(text, testing::HasSubstr("</workunit_header>\n<pulse>\n"
                                       "  <peak_power>0.33333333333333</peak_power>\n"
                                       "  <mean_power>0</mean_power>\n"
                                       "  <time>100.25</time>\n  <ra>23.5</ra>\n"));
  EXPECT_THAT(text,
              testing::HasSubstr("  <score>0</score>\n  <len_prof>3</len_prof>\n"
                                 "  <pot length=15 encoding=\"x-csv\">\n    0,255,7\n  </pot>\n"
                                 "</pulse>\n<best_gaussian>\n"));
  EXPECT_THAT(text, testing::EndsWith("8.00</setiathome_version>\n</result>\n"));
}

TEST(SahResult, EndsWithTheLastDetectionAfterAnOverflow) {
  v1::Result result = result_with_a_pulse();
  result.set_overflow(true);
  EXPECT_THAT(format_result_sah(unit_with_pointings(), result), testing::EndsWith("</pulse>\n"));
}

TEST(JsonResult, KeepsEveryDigitAndQuotesTheName) {
  const std::string text = format_result_json(unit_with_pointings(), result_with_a_pulse());
  EXPECT_THAT(text, testing::HasSubstr(R"("unit": "a \"name\"")"));
  EXPECT_THAT(text, testing::HasSubstr(R"("peak_power": 0.3333333333333333,)"));
  EXPECT_THAT(text, testing::HasSubstr(R"("right_ascension_hours": 23.5,)"));
}

}  // namespace
}  // namespace chirpgrid
