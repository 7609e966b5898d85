#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "chirpgrid/v1/work.pb.h"
#include "server/base/context.h"
#include "server/store/work/leases.h"
#include "server/store/work/units.h"

namespace chirpgrid::server {

struct Offer {
  UnitId unit{};
  LeasePurpose purpose = LeasePurpose::kFirst;
  TestId test{};  // From the stock, or 0.
  ProjectId project{};
};

// A device that asks for a unit, and the analyses that it offers.
struct Seeker {
  Device device;
  std::set<std::string> analyses;
  int holds = 0;
  bool holds_test = false;
  bool found_no_test = false;  // The finder sets this if it keeps the device waiting for one.
};

std::set<std::string> analyses_offered(const v1::SyncRequest& request,
                                       const v1::DeviceRequest& device);

// Looks for work for one Sync call. Each look reads a bounded number of rows.
class WorkFinder {
 public:
  // Throws Refusal for an unknown project.
  WorkFinder(const Context& context, const Host& host, const v1::SyncRequest& request);

  // By the projects' priority: a test unit if one is due, a replica, or else a queued unit. Failing
  // those, a copy of what is held without being earned, or for an idle device of a straggler.
  std::optional<Offer> find(Seeker& seeker, const AccountRecord& account);

  // Why `find` found nothing.
  [[nodiscard]] v1::Wait::Reason why_none() const;

 private:
  // What has been read of a queue. All the request's devices share it.
  struct Source {
    store::Queue queue;
    std::optional<std::vector<WantedReplica>> replicas;
    std::optional<std::vector<store::UnearnedUnit>> unearned;
    std::optional<std::vector<Lease>> stragglers;
    bool out_of_units = false;
  };

  std::optional<Offer> find_new_work(Source& source, Seeker& seeker, const AccountRecord& account);
  std::optional<Offer> find_test(const Source& source, Seeker& seeker, const AccountRecord& account,
                                 int queued);
  std::optional<Offer> find_replica(Source& source, const Device& device);
  std::optional<Offer> find_queued(Source& source, const DeviceIdentity& device, int skipped);
  std::optional<Offer> find_unearned(Source& source, const DeviceIdentity& device,
                                     const AccountRecord& account);
  std::optional<Offer> find_straggler(Source& source, const Device& device);
  bool suits_replica(const WantedReplica& replica, const DeviceIdentity& device);
  bool other_hosts_work(HostId host);
  size_t draw_below(size_t end);

  const Context& context_;
  bool is_tested_;
  std::vector<Project> projects_;
  std::vector<Source> sources_;
  bool passed_over_units_ = false;
  bool gave_up_units_ = false;  // The account has failed on them too often.
};

}  // namespace chirpgrid::server
