// Volunteers on other machines, against real test units and the real checker.

#pragma once

#include <nlohmann/json.hpp>

#include "server/scheduler/report.h"
#include "server/validation/test_stock.h"
#include "tests/server/expectations.h"
#include "tests/server/live_server.h"
#include "workunits/seti/exact/judge.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid::server {

using Search = std::function<v1::Result(const PreparedUnit&)>;

// Noise, in the smallest unit that has room for all five types.
inline const v1::Unit& noise_unit() {
  static const v1::Unit unit = make_up_unit({.sample_count = 8192, .max_chirp_hz_per_s = 0.005});
  return unit;
}

// A volunteer on another machine, who searches whatever samples a lease names.
struct Volunteer {
  TestHost host;
  Search search = search_exactly;
  std::map<std::string, std::string> results = {};  // By the samples' hash.
  std::map<uint64_t, v1::Lease> leases = {};
};

class VolunteerFixture : public BedTest {
 protected:
  Volunteer volunteer(const Search& search = search_exactly, const std::string& model = "Model A") {
    Volunteer joined{join("somebody", model), search};
    joined.host.is_local = false;
    return joined;
  }

  void restock() {
    while (stock_.replenish(policy)) {
    }
  }

  // It asks for two units at a time, as gpuclient does.
  void fetch(Volunteer& one) {
    restock();
    const v1::SyncResponse response = sync(one.host, 2 - one.host.held.size());
    for (const v1::Lease& lease : response.leases()) one.leases[lease.id()] = lease;
  }

  std::string samples_hash(const Volunteer& one, uint64_t lease) {
    v1::GetSamplesRequest request;
    request.set_lease_id(lease);
    request.set_sha256(one.leases.at(lease).samples_sha256());
    return permitted_samples(db(), one.host.id, request).samples_sha256;
  }

  // Returns the lease, or 0 if there is no work.
  uint64_t work(Volunteer& one) {
    fetch(one);
    if (one.host.held.empty()) return 0;
    const uint64_t lease = one.host.held.begin()->first;
    const std::string hash = samples_hash(one, lease);
    if (!one.results.contains(hash)) {
      v1::Unit unit = one.leases.at(lease).unit();
      unit.mutable_samples()->set_data(folder.load_samples(hash));
      one.results[hash] = one.search(prepare_unit(unit)).SerializeAsString();
    }
    return complete_one(one.host, one.results.at(hash));
  }

  bool is_caught_within(int results, Volunteer& one) {
    for (int i = 0; i < results; ++i) {
      if (verdict(one.host, work(one)).state() == v1::Verdict::REJECTED) return true;
    }
    return false;
  }

  bool is_test(uint64_t lease) {
    return db().integer("SELECT test_id FROM leases WHERE id = ?", lease).has_value();
  }

  uint64_t lease_a_test(Volunteer& one) {
    policy.first_test_within = 1;
    fetch(one);
    const uint64_t lease = one.host.held.begin()->first;
    EXPECT_TRUE(is_test(lease));
    return lease;
  }

  nlohmann::json project_status() {
    return nlohmann::json::parse(
        run_command(folder.root(), {"status", "--json"}).out)["projects"][0];
  }

  size_t sample_files() {
    return std::ranges::count_if(
        std::filesystem::recursive_directory_iterator(folder.sample_folder()),
        [](const auto& entry) { return entry.is_regular_file(); });
  }

  TestStock stock_{folder, db(), [this](const auto& work) { work(db()); }, std::ref(random)};
};

}  // namespace chirpgrid::server
