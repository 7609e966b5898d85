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
  // The unit is to be kept for the host with its bundle, and the lease is of the first that is
  // kept.
  bool starts_bundle = false;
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

  // By the projects' priority: a test unit if one is due, a replica, or else a queued unit. Those
  // that the host can make from its own samples come before all. Failing those: what is kept for
  // others, a copy of what is held without being earned or of a straggler, and last a unit whose
  // sources are not yet reported.
  std::optional<Offer> find(Seeker& seeker, const AccountRecord& account);
  // Must come between `find` and a lease. It gives what to lease, which may be another unit.
  Offer accept(const Offer& offer);

  // Why `find` found nothing.
  [[nodiscard]] v1::Wait::Reason why_none() const;

 private:
  // What has been read of a queue. All the request's devices share it.
  struct Source {
    store::Queue queue;  // For a host that is short of traffic, its richest part.
    int32_t priority = 0;
    int richness = 0;  // Of that part, or else 0.
    std::optional<std::vector<WantedReplica>> replicas;
    std::optional<std::vector<store::UnearnedUnit>> unearned;
    std::optional<std::vector<Lease>> stragglers;
    bool out_of_units = false;
  };

  // Which queued units a device may have. The last two are for one that is about to go idle.
  enum class Reach : uint8_t { kFree, kKeptForOthers, kAwaitingSources };

  template <class Look>
  std::optional<Offer> from_first_source(const Seeker& seeker, Look look);
  void narrow_to_richest(Source& source);
  void sort_by_richness();
  std::optional<Offer> find_new_work(Source& source, Seeker& seeker, const AccountRecord& account);
  std::optional<Offer> find_left_over(Seeker& seeker, const AccountRecord& account);
  std::optional<Offer> find_test(const Source& source, Seeker& seeker, const AccountRecord& account,
                                 int queued);
  std::optional<Offer> hide_among_bundles(const Source& source, const Device& device, Offer test);
  std::optional<Offer> find_replica(Source& source, const Device& device);
  std::optional<Offer> find_kept(const store::Queue& queue, bool has_recipe);
  std::optional<Offer> find_free(Source& source, const Device& device, int queued);
  std::optional<Offer> draw_queued(const store::Queue& queue, const Device& device, int queued,
                                   Reach reach);
  bool is_ready(const QueuedUnit& unit, const DeviceIdentity& device, Reach reach);
  [[nodiscard]] bool is_past_first_test(const Device& device) const;
  std::optional<Offer> find_unearned(Source& source, const DeviceIdentity& device,
                                     const AccountRecord& account);
  std::optional<Offer> find_straggler(Source& source, const Device& device);
  bool suits_replica(const WantedReplica& replica, const DeviceIdentity& device);
  bool other_hosts_work(HostId host);
  size_t draw_below(size_t end);

  const Context& context_;
  HostId host_;
  AccountId account_;
  bool is_tested_;
  bool short_of_traffic_;
  bool has_kept_units_;
  std::vector<Project> projects_;
  std::vector<Source> sources_;
  Source* last_source_ = nullptr;  // Of the last offer.
  bool passed_over_units_ = false;
  bool gave_up_units_ = false;  // The account has failed on them too often.
};

}  // namespace chirpgrid::server
