// What a real client fetches of a recording whose two analyses share their samples.

#include "chirpgrid/v1/client.pb.h"
#include "tests/searches/operator_fixture.h"
#include "tests/workunits/recordings/made_up_files.h"

namespace chirpgrid::server {
namespace {

struct Traffic : OperatorFixture {
  void add_recording(const std::string& path, const std::string& longest_fft_s) const {
    ok({"add", path, "--max-drift", "0.1", "--longest-fft", longest_fft_s, "--searches", "spikes"});
  }

  [[nodiscard]] double stored_bytes(const std::string& analysis) const {
    return static_cast<double>(
        folder.open()
            .integer("SELECT sum(file_size_bytes) FROM units JOIN unit_inputs ON unit_id = id "
                     "WHERE analysis = ?",
                     analysis)
            .value());
  }

  // Of the tone units' bytes, by the client's own count. It includes all calls and results.
  [[nodiscard]] double fetched_share_of_tones() const {
    constexpr size_t kSealBytes = 64;
    search_all();
    EXPECT_EQ(first_search()["state"], "done");
    EXPECT_TRUE(std::filesystem::is_empty(root / "client/samples"));
    sqlite::Database state(root / "client/state.sqlite");
    sqlite::Rows fact = state.query("SELECT body FROM facts WHERE name = 'traffic'");
    fact.next();
    v1::TrafficCount traffic;
    traffic.ParseFromString(fact.text(0).substr(0, fact.text(0).size() - kSealBytes));
    return (static_cast<double>(traffic.bytes()) - stored_bytes("narrowband/2")) /
           stored_bytes("tones/1");
  }
};

TEST_F(Traffic, SeveralBandsAndSlotsWithAGapAreSentOnce) {
  std::string samples = random_samples(480'000);
  std::fill_n(samples.begin() + 300'000, 40'000, 0);
  add_recording(root.write("wide_100MHz_40000sps.cs8", samples), "0.5");
  EXPECT_LT(fetched_share_of_tones(), 0.2);
}

TEST_F(Traffic, TwoPolarisationsAreSentOnce) {
  add_recording(root.write("scan.raw", guppi_block({}, random_samples(400'000))), "4");
  EXPECT_LT(fetched_share_of_tones(), 0.2);
}

TEST_F(Traffic, WhatCannotBeMadeIsFetched) {
  add_recording(root.write("scan.raw", guppi_block({}, random_samples(400'000))), "4");
  // One unit loses its second polarisation, and the other's sources are in the wrong order.
  folder.open().execute(
      "DELETE FROM unit_sources WHERE unit_id = (SELECT min(unit_id) FROM unit_sources) "
      "AND 2 * place > (SELECT max(place) FROM unit_sources);"
      "UPDATE unit_sources SET source_id = source_id + 1 "
      "WHERE unit_id = (SELECT max(unit_id) FROM unit_sources) AND place = 0");
  EXPECT_NEAR(fetched_share_of_tones(), 0.85, 0.1);
}

}  // namespace
}  // namespace chirpgrid::server
