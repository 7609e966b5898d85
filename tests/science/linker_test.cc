// Pieces of many short units make the same signals in any order, with a few links each.

#include <gmock/gmock.h>

#include <random>
#include <tuple>

#include "client/search/local_signals.h"
#include "server/signals/catalogue.h"
#include "server/store/folder/database_file.h"
#include "tests/science/made_up_catalogue.h"
#include "tests/support/temp_folder.h"
#include "workunits/signals/merging/leakage.h"
#include "workunits/signals/merging/matching.h"
#include "workunits/signals/merging/reach.h"
#include "workunits/signals/merging/strong_matching.h"

namespace chirpgrid::server {
namespace {

using testing::SizeIs;

class Links : public testing::Test {
 protected:
  using RowWithoutId = std::tuple<double, double, double, double, double, double, int64_t>;

  static RowWithoutId without_id(const Signal& s) {
    return {s.frequency_hz, s.frequency_error_hz, s.power, s.first_s, s.last_s,
            s.cn0_hz,       s.detections};
  }

  std::vector<RowWithoutId> rows() {
    std::vector<RowWithoutId> all;
    for (const SignalRow& row : list_signals(catalogue->db(), {})) {
      all.push_back(without_id(row.signal));
    }
    std::ranges::sort(all);
    return all;
  }

  // By their units and first detections, since the pieces' ids depend on the order.
  std::string links() {
    sqlite::Rows list = catalogue->db().query(
        "SELECT group_concat(link) FROM (SELECT a.unit_id || a.members || b.unit_id || b.members "
        "AS link FROM signal_links JOIN signal_pieces a ON a.id = piece_id "
        "JOIN signal_pieces b ON b.id = other_id ORDER BY 1)");
    list.next();
    return list.text(0);
  }

  // A carrier, a chirp, a tone that comes and goes, and one with a silence of 240 s.
  std::vector<UnitSignals> mixed_units() {
    std::mt19937 random(3);
    std::vector<UnitSignals> units;
    for (int i = 0; i < 50; ++i) {
      std::vector<SeenTone> tones{{-900, 0, 100.0 + random() % 99}, {100, 0.7, 100.0 + i}};
      if (random() % 6 == 0) tones.push_back({1500, 0, 100.0 + random() % 99});
      if (i < 10 || i >= 40) tones.push_back({2500, 0, 100.0 + random() % 99});
      units.push_back(catalogue->add_unit(recording, {8.0 * i, 8}, tones));
      // The other polarisation.
      if (i % 7 == 0) units.push_back(catalogue->add_unit(recording, {8.0 * i, 8}, {tones[0]}));
    }
    return units;
  }

  // Of merging and then recalling that many units of a new recording.
  int64_t steps_for(int count) {
    const RecordingId id = catalogue->add_recording({.duration_s = 8.0 * count});
    std::vector<UnitSignals> units;
    units.reserve(count);
    for (int i = 0; i < count; ++i) {
      units.push_back(
          catalogue->add_unit(id, {8.0 * i, 8}, {{500, 0, 100.0 + i}, {900, 0, 99.0 + i % 7}}));
    }
    return catalogue->sql_steps_of([&] {
      for (const UnitSignals& unit : units) catalogue->stand(unit);
      EXPECT_THAT(rows(), SizeIs(2));
      for (const UnitSignals& unit : units) catalogue->fall(unit);
    });
  }

  TempFolder root;
  std::optional<MadeUpCatalogue> catalogue{store::DataFolder(root / "new")};
  RecordingId recording = catalogue->add_recording({.duration_s = 400});
};

TEST_F(Links, G2EachPieceHasAFewHoweverShortTheUnitsAre) {
  for (int i = 0; i < 40; ++i) {
    catalogue->stand(catalogue->add_unit(recording, {1.0 * i, 1}, twenty_carriers(i)));
  }
  EXPECT_THAT(rows(), SizeIs(20));
  EXPECT_EQ(catalogue->db().integer("SELECT count(*) FROM signal_links"), 20 * 2 * (39 + 38));
  for (const SignalRow& row : list_signals(catalogue->db(), {})) {
    EXPECT_EQ(row.signal.detections, 40 * 8);
    EXPECT_EQ(row.signal.last_s - row.signal.first_s, 40);
  }
}

TEST_F(Links, G2TheWorkForAUnitDoesNotGrowWithItsRecording) {
  const int64_t few = steps_for(200);
  EXPECT_LT(steps_for(800), 4.6 * static_cast<double>(few));
}

TEST_F(Links, TheyDependOnlyOnTheUnitsThatStand) {
  std::vector<UnitSignals> units = mixed_units();
  for (const UnitSignals& unit : units) catalogue->stand(unit);
  const auto whole = std::pair(rows(), links());
  ASSERT_THAT(whole.first, SizeIs(5));
  std::mt19937 random(5);
  for (const size_t standing : {4, 12, 30}) {
    std::ranges::shuffle(units, random);
    for (size_t i = standing; i < units.size(); ++i) catalogue->fall(units[i]);
    const auto left = std::pair(rows(), links());
    for (size_t i = 0; i < standing; ++i) catalogue->fall(units[i]);
    EXPECT_THAT(rows(), SizeIs(0));
    for (size_t i = 0; i < units.size(); ++i) {
      if (i == standing) {
        EXPECT_EQ(std::pair(rows(), links()), left);
      }
      catalogue->stand(units[i]);
    }
    EXPECT_EQ(std::pair(rows(), links()), whole);
  }
}

TEST_F(Links, ASearchWithNoDatabaseMakesTheSameSignals) {
  std::vector<UnitSignals> units = mixed_units();
  // This carrier has far more pieces than its row is fitted to.
  const RecordingId lengthy = catalogue->add_recording({.duration_s = 2400});
  std::mt19937 random(7);
  for (int i = 0; i < 300; ++i) {
    units.push_back(
        catalogue->add_unit(lengthy, {8.0 * i, 8}, {{500, 0.01, 100.0 + random() % 999}}));
  }
  std::ranges::shuffle(units, random);
  LocalSignals local(root.path());
  for (const UnitSignals& unit : units) {
    catalogue->stand(unit);
    local.add_unit(unit.unit, unit.recording, unit.extent, unit.pieces);
  }
  std::vector<RowWithoutId> linked;
  for (const LocalSignals::Found& found : local.link()) linked.push_back(without_id(found.signal));
  EXPECT_THAT(linked, SizeIs(6));
  EXPECT_THAT(linked, testing::UnorderedElementsAreArray(rows()));
}

TEST_F(Links, AShortUnitFindsTheLongOneOfAnotherSearchThatBeganLongBefore) {
  const SeenTone late{.start_hz = 500, .on = {800, 1000}};
  const UnitSignals lasting = catalogue->add_unit(recording, {0, 1000}, {late});
  const UnitSignals brief = catalogue->add_unit(recording, {820, 100}, {late});
  catalogue->stand(lasting);
  catalogue->stand(brief);
  EXPECT_THAT(rows(), SizeIs(1));
}

TEST_F(Links, ANarrowUnitFindsAWideOneAtItsEdgeInEitherOrder) {
  for (const bool wide_first : {true, false}) {
    const RecordingId id = catalogue->add_recording({.duration_s = 3000});
    const SeenTone tone{.start_hz = 500, .on = {2000, 2400}};
    std::vector units{catalogue->add_unit(id, {0, 3000}, {tone}),
                      catalogue->add_unit(id, {2000, 200}, {tone})};
    units[0].extent.width_hz = 6 * kMadeUpRateHz;
    units[0].extent.center_hz += 3 * kMadeUpRateHz;
    if (!wide_first) std::swap(units[0], units[1]);
    LocalSignals local(root.path());
    for (const UnitSignals& unit : units) {
      catalogue->stand(unit);
      local.add_unit(unit.unit, unit.recording, unit.extent, unit.pieces);
    }
    EXPECT_THAT(local.link(), SizeIs(1));
  }
  EXPECT_THAT(rows(), SizeIs(2));
}

TEST_F(Links, AHitsPolarisationAndDcReachItsRow) {
  UnitSignals unit = catalogue->add_unit(recording, {0, 8}, {{500, 0, 900}, {1500, 0, 100}});
  for (Hit& hit : unit.pieces[0]) {
    hit.dc = true;
    hit.polarisation = 1;
  }
  catalogue->stand(unit);
  const std::vector<SignalRow> found = list_signals(catalogue->db(), {});
  ASSERT_THAT(found, SizeIs(2));
  EXPECT_EQ(found[0].polarisation, 1);
  EXPECT_THAT(found[0].flags, testing::Contains(Flag::kDcLine));
  EXPECT_EQ(found[1].polarisation, 0);
  EXPECT_THAT(found[1].flags, testing::Not(testing::Contains(Flag::kDcLine)));
}

TEST_F(Links, AFilterbanksCentreHasNoDcLineAndMirrorsNothing) {
  catalogue->observe({}, {{0, 0, 500}, {1000, 0.5, 9000}, {-1000, -0.5, 100}});
  const auto flagged = [&](Flag flag) {
    SignalQuery query;
    query.with_flags = {flag};
    return list_signals(catalogue->db(), query).size();
  };
  EXPECT_EQ(flagged(Flag::kDcLine) + flagged(Flag::kImage), 2);
  catalogue->db().execute("UPDATE recording_streams SET holds_spectra = 1");
  EXPECT_EQ(flagged(Flag::kDcLine) + flagged(Flag::kImage), 0);
}

// The first's line, drawn on for 148 s, lands on the second.
TEST(Matching, AVagueDriftDoesNotLeapToAnotherSatellite) {
  const auto strong_hit = [](double time_s, double frequency_hz, double drift_hz_per_s,
                             double error_hz_per_s) {
    return Hit{.unit = UnitId{std::llround(time_s)},
               .time_s = time_s,
               .frequency_hz = frequency_hz,
               .drift_hz_per_s = drift_hz_per_s,
               .drift_error_hz_per_s = error_hz_per_s,
               .fft_length = 4096,
               .spectrum_s = 0.41,
               .span_s = 1,
               .power = time_s,
               .cn0_hz = 100,
               .frequency_error_hz = 1,
               .half_width_hz = 3};
  };
  const Hit later = strong_hit(220, -3000, -13, 0.05);
  const double earlier_hz = later.frequency_at(72);
  EXPECT_THAT(match_signals({{later}}, {{strong_hit(72, earlier_hz, -28, 4.6)}}),
              testing::IsEmpty());
  EXPECT_THAT(match_signals({{later}}, {{strong_hit(72, earlier_hz, -13.1, 0.1)}}),
              testing::SizeIs(1));
}

TEST(MatchReach, HoldsEveryToneThatAnyRuleMatches) {
  std::mt19937 random(5);
  const auto between = [&](double least, double most) {
    return std::exp(std::uniform_real_distribution(std::log(least), std::log(most))(random));
  };
  const auto either_way = [&](double size) { return random() % 2 == 0 ? size : -size; };
  const auto any_tone = [&] {
    Hit hit{.time_s = between(1, 500),
            .frequency_hz = either_way(between(0.1, 1e5)),
            .drift_hz_per_s = either_way(between(1e-3, 20)),
            .spectrum_s = between(0.25, 20),
            .power = between(20, 1e7),
            .threshold = 20};
    hit.strength = hit.power;
    hit.span_s = hit.spectrum_s * between(1, 30);
    hit.frequency_error_hz = hit.bin_hz() * between(0.01, 3);
    hit.drift_error_hz_per_s = hit.bin_hz() / hit.span_s * between(0.01, 3);
    hit.half_width_hz = random() % 3 == 0 ? between(0.1, 1000) : 0;
    return hit;
  };
  int matched = 0;
  int kept_apart = 0;
  for (int i = 0; i < 100'000; ++i) {
    const Hit a = any_tone();
    const Hit b = any_tone();
    const TimeSpan time = time_of_all({{a}}, {{b}});
    const bool meet = match_reach({a}, time).meets(match_reach({b}, time));
    const bool match = track_cost(a, b) || are_crowded(a, b) || is_skirt(a, b, 0, kNoWrap) ||
                       is_sideband(a, b) || (a.is_strong() && strong_signal_cost({a}, {b}));
    ASSERT_TRUE(meet || !match) << i;
    matched += match ? 1 : 0;
    kept_apart += meet ? 0 : 1;
  }
  EXPECT_GT(matched, 1000);
  EXPECT_GT(kept_apart, 10'000);
}

TEST_F(Links, SignalsFromTheFifthSchemaKeepTheirValuesAndGoOnGrowing) {
  const std::vector<UnitSignals> units = mixed_units();
  for (const UnitSignals& unit : units) catalogue->stand(unit);
  const auto whole = rows();
  for (size_t i = 1; i < units.size(); i += 2) catalogue->fall(units[i]);
  const auto half = rows();

  const store::DataFolder folder(root / "old");
  std::filesystem::create_directory(folder.root());
  {
    sqlite::Database old(folder.database());
    old.migrate(store::migrations().first(5));
    old.execute("PRAGMA foreign_keys=OFF");
    old.run("ATTACH ? AS today", store::DataFolder(root / "new").database().string());
    for (const std::string table :
         {"projects", "units", "unit_inputs", "recordings", "recording_streams", "recording_units",
          "merged_units", "signal_ids", "signal_pieces", "signal_hits", "signals"}) {
      std::string copy = "INSERT INTO " + table + " SELECT ";
      {
        sqlite::Rows names =
            old.query("SELECT group_concat(name) FROM pragma_table_info(?, 'main')", table);
        ASSERT_TRUE(names.next());
        copy += names.text(0) + " FROM today." + table;
      }
      old.execute(copy);
    }
    // Each piece was linked to all its kin.
    old.execute(
        "INSERT INTO signal_links SELECT a.id, b.id FROM signal_pieces a JOIN signal_pieces b "
        "USING (signal_id, standing) WHERE standing AND a.id != b.id "
        "AND abs(a.time_s - b.time_s) < 200");
  }
  catalogue.emplace(folder);
  EXPECT_EQ(rows(), half);
  for (size_t i = 1; i < units.size(); i += 2) catalogue->stand(units[i]);
  EXPECT_EQ(rows(), whole);
}

}  // namespace
}  // namespace chirpgrid::server
