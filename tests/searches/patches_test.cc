// Areas and joins, worked by hand.

#include "workunits/signals/coverage/patches.h"

#include <gmock/gmock.h>

namespace chirpgrid::server {
namespace {

TEST(Patches, OverlapsCountOnceAndOnlyWithinWhatWasAsked) {
  const std::vector<Patch> asked{{0, 10, 0, 10}, {5, 20, 0, 5}};
  EXPECT_EQ(covered_area_hz_s(asked, {{{-50, 50, -50, 50}}}), 100 + 50);
  EXPECT_EQ(covered_area_hz_s(asked, {{{0, 6, 0, 10}}, {{4, 8, 0, 10}}}), 80);
  EXPECT_EQ(covered_area_hz_s(asked, {{{0, 6, 0, 10}, 0.5}, {{4, 8, 0, 10}, 1}}), 20 + 40);
  EXPECT_EQ(covered_area_hz_s(asked, {{{12, 20, 6, 10}}}), 0);
}

TEST(Patches, ACarrierAndABurstAreJoinedAcrossUnitsAndStayApart) {
  EXPECT_THAT(
      join_patches({{100, 110, 0, 10},
                    {101, 111, 9, 19},
                    {100, 110, 18, 28},
                    {100, 110, 40, 50},
                    {0, 600, 5, 6},
                    {500, 1000, 5, 6}}),
      testing::ElementsAre(Patch{0, 1000, 5, 6}, Patch{100, 110, 40, 50}, Patch{100, 111, 0, 28}));
}

TEST(Patches, ADriftingTrackIsNotBoxedWhole) {
  std::vector<Patch> track;
  for (double step = 0; step < 100; ++step) track.push_back({step, step + 10, step, step + 1});
  double area_hz_s = 0;
  for (const Patch& patch : join_patches(track)) area_hz_s += patch.area_hz_s();
  EXPECT_GE(area_hz_s, 1000);
  EXPECT_LE(area_hz_s, 1.25 * 1.25 * 1000);
}

// Any cost that went with the square would run into the test's time limit.
TEST(Patches, AQuarterOfAMillionUnitsAreMeasuredAndJoined) {
  constexpr int kSide = 500;
  std::vector<WeightedPatch> units;
  std::vector<Patch> carriers;
  for (double band = 0; band < kSide; ++band) {
    for (double slot = 0; slot < kSide; ++slot) {
      units.push_back({{band, band + 1.125, slot, slot + 1.125}});
      carriers.push_back({band, band + 0.125, slot, slot + 1.125});
    }
  }
  EXPECT_EQ(covered_area_hz_s({{0, kSide, 0, kSide}}, units), kSide * kSide);
  EXPECT_EQ(join_patches(carriers).size(), kSide);
}

}  // namespace
}  // namespace chirpgrid::server
