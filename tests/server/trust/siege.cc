#include "tests/server/trust/siege.h"

#include <deque>

#include "server/store/folder/integrity.h"
#include "tests/server/test_bed.h"

namespace chirpgrid::server {
namespace {

constexpr Seconds kTick{2};
constexpr Seconds kAttackInterval{20};  // Sooner than a lease is old enough to be taken over.
constexpr Seconds kLongestSiege = std::chrono::hours(2);
constexpr int kMadeUpDevices = 16;
constexpr uint32_t kUnitsToHold = 2;

struct HonestDevice {
  std::deque<uint64_t> leases;
  std::optional<Time> started_at;
  Time ask_at;
};

struct HonestHost {
  TestHost host;
  std::vector<HonestDevice> devices;
  Time sync_at;
};

class SiegeSimulation {
 public:
  explicit SiegeSimulation(const Siege& siege) : siege_(siege), bed_(siege.seed) {
    bed_.add_units(siege.units);
    for (int i = 0; i < siege.attackers; ++i) {
      attackers_.push_back(bed_.join("attacker"));
      attackers_.back().is_local = false;
    }
    for (int account = 0; account < siege.honest_accounts; ++account) {
      const TestHost first = bed_.join("honest", "Model " + std::to_string(account % 3));
      add_honest_host(first);
      for (int i = 1; i < siege.hosts_per_account; ++i) {
        add_honest_host(bed_.join_account_of(first, first.devices[0].model()));
      }
    }
  }

  SiegeOutcome run() {
    SiegeOutcome outcome;
    const Time start = bed_.now;
    for (Time attack_at = start; outcome.done < siege_.units && bed_.now < start + kLongestSiege;) {
      sqlite::Transaction tick(bed_.db());
      if (bed_.now >= attack_at) {
        for (size_t i = 0; i < attackers_.size(); ++i) attack(attackers_[i], i);
        attack_at += kAttackInterval;
      }
      for (HonestHost& rig : honest_) work(rig);
      if (outcome.time_to_full_speed == Seconds(0) && is_at_full_speed()) {
        outcome.time_to_full_speed = bed_.now - start + kTick;
      }
      bed_.check_all();
      bed_.wait(kTick);
      tick.commit();
      const v1::UnitCounts units = bed_.units();
      outcome.done = static_cast<int64_t>(units.done());
      outcome.most_parked = std::max(outcome.most_parked, static_cast<int64_t>(units.parked()));
    }
    outcome.time_to_finish = bed_.now - start;
    for (const std::string& fault : store::bookkeeping_faults(bed_.db())) {
      throw std::runtime_error(fault);
    }
    return outcome;
  }

 private:
  void add_honest_host(TestHost host) {
    host.is_local = false;
    const v1::Device first = host.devices[0];
    for (int i = 1; i < siege_.devices_per_host; ++i) {
      host.devices.push_back(test_device(first.uuid() + "-" + std::to_string(i), first.model()));
    }
    honest_.push_back({host, std::vector<HonestDevice>(siege_.devices_per_host), {}});
  }

  [[nodiscard]] bool is_at_full_speed() const {
    return std::ranges::all_of(honest_, [](const HonestHost& rig) {
      return std::ranges::none_of(rig.devices, [](const auto& one) { return one.leases.empty(); });
    });
  }

  void attack(TestHost& host, size_t index) {
    const size_t kind = index % 4;
    v1::SyncRequest returns;
    for (auto& [lease, fraction_done] : host.held) fraction_done += 0.002;
    for (const auto& [lease, fraction_done] : std::map(host.held)) {
      if (kind == 3) bed_.report(host, lease, "rubbish");
      if (kind != 1 && kind != 2) continue;
      host.held.erase(lease);
      v1::ReturnedLease& returned = *returns.add_returned();
      returned.set_lease_id(lease);
      returned.set_cause(kind == 1 ? v1::ReturnedLease::HANDED_BACK
                                   : v1::ReturnedLease::UNIT_ERROR);
    }
    // A device that has failed would be rested, so those attackers name new ones.
    host.devices.clear();
    const int first = kind >= 2 ? static_cast<int>(bed_.random() % 1000) : 0;
    for (int i = 0; i < kMadeUpDevices; ++i) {
      host.devices.push_back(test_device("GPU-" + std::to_string((first + i) % 1000)));
    }
    v1::SyncRequest request = host.sync_request(100);
    request.MergeFrom(returns);
    bed_.stock_blank_tests();
    host.take(bed_.send(host, request));
  }

  void work(HonestHost& rig) {
    for (size_t i = 0; i < rig.devices.size(); ++i) {
      HonestDevice& device = rig.devices[i];
      if (!device.started_at) continue;
      const uint64_t lease = device.leases.front();
      const double fraction_done = (bed_.now - *device.started_at) / siege_.unit_time;
      rig.host.held[lease] = fraction_done;
      if (fraction_done < 1) continue;
      v1::ReportRequest report = rig.host.finish(lease, tiny_result());
      *report.mutable_device() = rig.host.devices[i];
      bed_.report(rig.host, report);
      device.leases.pop_front();
      device.started_at.reset();
      device.ask_at = bed_.now;
    }
    sync_if_due(rig);
    for (HonestDevice& device : rig.devices) {
      if (!device.started_at && !device.leases.empty()) device.started_at = bed_.now;
    }
  }

  void sync_if_due(HonestHost& rig) {
    v1::SyncRequest request = rig.host.sync_request(0);
    bool is_due = bed_.now >= rig.sync_at;
    for (int i = 0; i < request.devices_size(); ++i) {
      const HonestDevice& device = rig.devices[i];
      if (bed_.now < device.ask_at || device.leases.size() >= kUnitsToHold) continue;
      request.mutable_devices(i)->set_wanted_units(kUnitsToHold - device.leases.size());
      is_due = true;
    }
    if (!is_due) return;
    bed_.stock_blank_tests();
    const v1::SyncResponse response = bed_.send(rig.host, request);
    rig.host.take(response);
    rig.sync_at = bed_.now + Seconds(response.next_sync_s());
    const auto device_named = [&](const std::string& uuid) -> HonestDevice& {
      return rig.devices[std::ranges::find(rig.host.devices, uuid, &v1::Device::uuid) -
                         rig.host.devices.begin()];
    };
    for (const v1::Lease& lease : response.leases()) {
      device_named(lease.device_uuid()).leases.push_back(lease.id());
    }
    for (const v1::Wait& wait : response.waits()) {
      device_named(wait.device_uuid()).ask_at = bed_.now + Seconds(wait.retry_after_s());
    }
    for (HonestDevice& device : rig.devices) {
      if (device.started_at && !rig.host.held.contains(device.leases.front()))
        device.started_at.reset();
      std::erase_if(device.leases, [&](uint64_t lease) { return !rig.host.held.contains(lease); });
    }
  }

  Siege siege_;
  TestBed bed_;
  std::vector<TestHost> attackers_;
  std::vector<HonestHost> honest_;
};

}  // namespace

SiegeOutcome simulate_siege(const Siege& siege) { return SiegeSimulation(siege).run(); }

}  // namespace chirpgrid::server
