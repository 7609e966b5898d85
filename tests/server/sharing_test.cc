// Which host gets which unit, where units share samples or traffic is short.

#include <set>

#include "server/scheduler/intake.h"
#include "server/scheduler/report.h"
#include "server/validation/test_stock.h"
#include "tests/server/expectations.h"
#include "workunits/formats/packed_samples.h"

namespace chirpgrid::server {
namespace {

// All units are the tiny one under other names, so that one result fits them. A source is called
// "s BAND SLOT", and the unit that is made from a band's slots "r BAND".
class Sharing : public BedTest {
 protected:
  static constexpr int kBundleBands = 8;

  Sharing() { stop_replicas(); }

  static std::string source_name(int band, int slot) { return fmt::format("s {} {}", band, slot); }

  store::NewUnit row_named(const std::string& name) {
    store::NewUnit row = tiny_row_;
    v1::Unit settings = parse_message<v1::Unit>(row.input.settings);
    settings.set_name(name);
    row.input.settings = settings.SerializeAsString();
    row.digest = row.input.name = name;
    return row;
  }

  void add_slot(int bands, int slot) {
    for (int band = 0; band < bands; ++band) {
      store::NewUnit row = row_named(source_name(band, slot));
      row.bundle = {1 + band / kBundleBands, band, slot};
      store::insert_unit(db(), row, now);
    }
  }

  void add_recording(int bands, int slots) {
    for (int slot = 0; slot < slots; ++slot) add_slot(bands, slot);
    for (int band = 0; band < bands; ++band) {
      store::NewUnit row = row_named(fmt::format("r {}", band));
      row.analysis = "remade/1";
      row.recipe = "a recipe";
      for (int near = band - 1; near <= band + 1; ++near) {
        for (int slot = 0; slot < slots; ++slot) {
          row.sources.push_back({std::ssize(row.sources), source_name(near, slot),
                                 (near == band ? 0.8 : 0.1) / slots});
        }
      }
      store::insert_unit(db(), row, now);
    }
  }

  void add_with_richness(const std::string& name, int count, double times, int64_t project = 1) {
    for (int i = 0; i < count; ++i) {
      store::NewUnit row = row_named(fmt::format("{} {}", name, i));
      row.project = ProjectId{project};
      row.file_size_bytes = std::llround(static_cast<double>(row.file_size_bytes) / times);
      store::insert_unit(db(), row, now);
    }
  }

  // It has been measured, at a unit a second.
  TestHost proven_host(const std::string& name) {
    TestHost host = join(name);
    add_units(8);
    for (int i = 0; i < 8; ++i) complete_one(host);
    return host;
  }

  v1::SyncResponse ask(TestHost& host, uint32_t wanted, bool short_of_traffic = false) {
    v1::SyncRequest request = host.sync_request(wanted);
    request.add_analyses("remade/1");
    request.set_short_of_traffic(short_of_traffic);
    v1::SyncResponse response = send(host, request);
    host.take(response);
    return response;
  }

  void finish_oldest(TestHost& host) {
    if (!host.held.empty()) complete_one(host);
  }

  static std::vector<std::string> names_in(const v1::SyncResponse& response) {
    std::vector<std::string> names;
    for (const v1::Lease& lease : response.leases()) names.push_back(lease.unit().name());
    return names;
  }

  static int named_sources(const v1::Lease& lease) {
    return static_cast<int>(
        std::ranges::count_if(lease.sources_sha256(), [](auto& hash) { return !hash.empty(); }));
  }

  bool is_all_done() { return count("SELECT count(*) FROM units WHERE state != 3") == 0; }

  bool is_test(const v1::Lease& lease) {
    return count(fmt::format("SELECT test_id FROM leases WHERE id = {}", lease.id())) != 0;
  }

 private:
  store::NewUnit tiny_row_ = take_in_unit(folder, ProjectId{1}, tiny_unit());
};

TEST_F(Sharing, InAPoolNearlyEveryUnitComesToTheHostThatHasItsSources) {
  constexpr int kBands = 40;
  constexpr int kSlots = 3;
  std::vector hosts{proven_host("a"), proven_host("b"), proven_host("c")};
  add_recording(kBands, kSlots);
  int sources_at_hand = 0;
  int own_bands_at_hand = 0;
  for (int round = 0; round < 200 && !is_all_done(); ++round) {
    for (TestHost& host : hosts) {
      const v1::SyncResponse response = ask(host, 4 - host.held.size());
      for (const v1::Lease& lease : response.leases()) {
        EXPECT_EQ(lease.keep_samples(), lease.unit().name().starts_with('s'));
        sources_at_hand += named_sources(lease);
        const auto& hashes = lease.sources_sha256();  // The own band's are the middle third.
        own_bands_at_hand += hashes.size() >= 2 * kSlots && !hashes[kSlots].empty() &&
                             !hashes[2 * kSlots - 1].empty();
      }
      finish_oldest(host);
    }
  }
  EXPECT_TRUE(is_all_done());
  EXPECT_GE(own_bands_at_hand, kBands - 2);
  // Hosts that drew at random would have about half.
  EXPECT_GT(sources_at_hand, 0.8 * 3 * kBands * kSlots);
}

TEST_F(Sharing, AHostGetsNoUnitThatIsMadeFromOneThatItHolds) {
  TestHost host = proven_host("a");
  add_recording(2, 1);
  EXPECT_THAT(names_in(ask(host, 10)), testing::ElementsAre("s 0 0", "s 1 0"));
  finish_oldest(host);
  wait(10min);
  const v1::SyncResponse early = ask(host, 10);
  EXPECT_THAT(early.leases(), IsEmpty());
  EXPECT_EQ(early.waits(0).reason(), v1::Wait::WORK_DELAYED);
  finish_oldest(host);
  const v1::SyncResponse late = ask(host, 10);
  ASSERT_THAT(names_in(late), testing::ElementsAre("r 0", "r 1"));
  EXPECT_EQ(named_sources(late.leases(0)), 2);
  EXPECT_EQ(late.leases(0).recipe(), "a recipe");
}

TEST_F(Sharing, NothingWaitsLongForAHostThatHasGone) {
  TestHost gone = proven_host("gone");
  TestHost other = proven_host("other");
  add_recording(kBundleBands, 1);
  ask(gone, 4);
  for (int i = 0; i < 3; ++i) finish_oldest(gone);
  const Time left_at = now;
  for (int round = 0; round < 100 && !is_all_done(); ++round) {
    const v1::SyncResponse response = ask(other, 1);
    for (const v1::Lease& lease : response.leases()) {
      if (lease.unit().name() != "r 0") continue;
      EXPECT_EQ(lease.recipe(), "") << "its sources' hashes are not this host's to know";
    }
    other.held.empty() ? wait(3s) : finish_oldest(other);
  }
  EXPECT_TRUE(is_all_done());
  EXPECT_LT(now - left_at, 1min);
}

TEST_F(Sharing, WhatIsKeptGoesBackToTheHeadOfTheQueueInTime) {
  TestHost gone = proven_host("gone");
  TestHost other = proven_host("other");
  add_slot(3 * kBundleBands, 0);
  EXPECT_THAT(names_in(ask(gone, 1)), testing::ElementsAre("s 0 0"));
  EXPECT_THAT(names_in(ask(other, 1)), testing::ElementsAre("s 8 0"));
  wait(policy.keeping_time + 1s);
  EXPECT_EQ(count("SELECT count(*) FROM units WHERE kept_for NOT NULL OR available_at > 0"), 0);
}

TEST_F(Sharing, ABundlesLaterSlotsGoToItsHostWhileTheyAreAdded) {
  TestHost first = proven_host("first");
  TestHost second = proven_host("second");
  add_slot(2 * kBundleBands, 0);
  ask(first, kBundleBands);
  ask(second, kBundleBands);
  add_slot(2 * kBundleBands, 1);
  EXPECT_THAT(names_in(ask(second, 1)), testing::ElementsAre("s 8 1"));
}

TEST_F(Sharing, ASlowDeviceIsKeptNothing) {
  TestHost slow = proven_host("slow");
  policy.keeping_time = 2s;
  add_slot(kBundleBands, 0);
  ask(slow, 1);
  EXPECT_EQ(count("SELECT count(*) FROM units WHERE kept_for NOT NULL"), 0);
}

TEST_F(Sharing, TestsLieAnywhereInARunAndNeverBreakIt) {
  constexpr int kBands = 25 * kBundleBands;
  TestHost host = proven_host("a");
  host.is_local = false;
  db().execute("UPDATE devices SET passed_tests = 1");
  policy.test_fraction = 0.1;
  add_slot(kBands, 0);
  std::vector<int> bands;
  std::set<int> places_of_tests;
  while (std::ssize(bands) < kBands / 2) {
    stock_blank_tests();
    const v1::Lease lease = ask(host, 1).leases().at(0);
    bands.push_back(std::stoi(lease.unit().name().substr(2)));
    if (is_test(lease)) {
      places_of_tests.insert(bands.back() % kBundleBands);
      // Or it would come again, which gives it away only after its report.
      db().run(
          "UPDATE units SET cancelled = 1 WHERE id = (SELECT unit_id FROM leases WHERE id = ?)",
          lease.id());
    }
    finish_oldest(host);
  }
  for (size_t i = 0; i < bands.size(); ++i)
    EXPECT_EQ(bands[i], bands[i - i % kBundleBands] + i % kBundleBands) << i;
  EXPECT_GE(places_of_tests.size(), 4);
}

TEST_F(Sharing, AHostThatIsShortOfTrafficGetsTheMostOperationsAByte) {
  TestHost host = proven_host("a");
  step([](const Context& context) {
    create_project(context.db, "equal", 0);
    create_project(context.db, "lower", -1);
  });
  add_with_richness("poor", 100, 1);
  add_with_richness("good", 1, 4);
  add_with_richness("best", 2, 16);
  add_with_richness("better", 1, 8, 2);
  add_with_richness("unimportant", 1, 64, 3);
  EXPECT_THAT(names_in(ask(host, 5, true)),
              testing::ElementsAre("best 0", "best 1", "better 0", "good 0", "poor 0"));
  add_with_richness("late", 1, 16);
  EXPECT_THAT(names_in(ask(host, 1)), testing::ElementsAre("poor 1"));
}

TEST_F(Sharing, ItsTestsAreAsRichAsItsOtherUnits) {
  add_with_richness("poor", 100, 1);
  add_with_richness("rich", 10, 16);
  TestStock stock(
      folder, db(), [&](const auto& work) { work(db()); }, std::ref(random));
  for (int i = 0; i < 2; ++i) stock.replenish(policy);
  policy.first_test_within = 1;
  TestHost host = join("new");
  host.is_local = false;
  const v1::Lease lease = ask(host, 1, true).leases().at(0);
  EXPECT_TRUE(is_test(lease));
  EXPECT_THAT(lease.unit().name(), HasSubstr("rich"));
}

TEST_F(Sharing, RangesOfSamplesAreJoinedIfTheyAreInOrderAndWithinThem) {
  add_units(1);
  TestHost host = join("a");
  const v1::Lease lease = sync(host).leases().at(0);
  const auto fetch = [&](const std::vector<std::pair<uint32_t, uint32_t>>& ranges) {
    v1::GetSamplesRequest request;
    request.set_lease_id(lease.id());
    request.set_sha256(lease.samples_sha256());
    request.set_takes_packed(true);
    for (const auto& [first_byte, size_bytes] : ranges) {
      request.add_ranges()->set_first_byte(first_byte);
      request.mutable_ranges()->rbegin()->set_size_bytes(size_bytes);
    }
    const std::string sha256 = permitted_samples(db(), host.id, request).samples_sha256;
    return unpack_samples(samples_asked_for(folder, sha256, request), 8192);
  };
  const std::string& samples = tiny_unit().samples().data();
  EXPECT_TRUE(fetch({}) == samples);
  EXPECT_TRUE(fetch({{10, 3000}, {8190, 2}}) == samples.substr(10, 3000) + samples.substr(8190));
  EXPECT_THAT([&] { fetch({{8190, 3}}); }, is_refused(Refusal::Kind::kInvalid, "within"));
  EXPECT_THAT([&] { fetch({{0, 9}, {8, 2}}); }, is_refused(Refusal::Kind::kInvalid, "in order"));
  EXPECT_THAT([&] { fetch({{1, UINT32_MAX}}); }, is_refused(Refusal::Kind::kInvalid, "within"));
}

}  // namespace
}  // namespace chirpgrid::server
