#include "server/scheduler/work_finder.h"

#include <algorithm>
#include <set>

#include "server/scheduler/rules.h"
#include "server/store/devices.h"
#include "server/store/leases.h"
#include "server/store/projects.h"
#include "server/store/results.h"

namespace chirpgrid::server {
namespace {

constexpr int kRowsToLookAt = 32;

// The highest priority first. Equals come in a random order, so that they share the fleet.
std::vector<Project> projects_asked_for(const Context& context, const v1::SyncRequest& request) {
  std::vector<Project> projects = store::all_projects(context.db);
  const auto& names = request.projects();
  for (const std::string& name : names) {
    if (std::ranges::count(projects, name, &Project::name) > 0) continue;
    store::project_named(context.db, name);  // Throws.
  }
  std::erase_if(projects, [&](const Project& project) {
    return !names.empty() && std::find(names.begin(), names.end(), project.name) == names.end();
  });
  for (size_t i = 1; i < projects.size(); ++i) {
    const auto other = static_cast<size_t>(context.chance() * static_cast<double>(i + 1));
    std::swap(projects[i], projects[std::min(other, i)]);
  }
  std::ranges::stable_sort(projects, std::greater<>(), &Project::priority);
  return projects;
}

template <class Candidate, class Suits>
std::optional<UnitId> take_unit_of_first(std::vector<Candidate>& candidates, Suits suits) {
  const auto found = std::ranges::find_if(candidates, suits);
  if (found == candidates.end()) return std::nullopt;
  const UnitId unit = found->unit;
  candidates.erase(found);
  return unit;
}

}  // namespace

WorkFinder::WorkFinder(const Context& context, const v1::SyncRequest& request)
    : context_(context), projects_(projects_asked_for(context, request)) {
  const std::set<std::string> analyses(request.analyses().begin(), request.analyses().end());
  for (const Project& project : projects_) {
    if (project.paused) continue;
    for (const std::string& analysis : analyses)
      sources_.emplace_back().queue = {project.id, analysis};
  }
}

std::optional<Offer> WorkFinder::find(const Device& device, bool idle) {
  for (Source& source : sources_) {
    if (const auto unit = find_replica(source, device)) return Offer{*unit, LeasePurpose::kReplica};
    if (const auto unit = find_queued(source, device.identity.host)) return Offer{*unit};
  }
  if (!idle) return std::nullopt;
  for (Source& source : sources_) {
    if (const auto unit = find_straggler(source, device))
      return Offer{*unit, LeasePurpose::kDouble};
  }
  return std::nullopt;
}

v1::Wait::Reason WorkFinder::why_none() const {
  if (passed_over_units_) return v1::Wait::WORK_DELAYED;
  v1::Wait::Reason reason = v1::Wait::NO_WORK;
  for (const Project& project : projects_) {
    if (store::count_units(context_.db, project.id, UnitState::kQueued) == 0) continue;
    if (project.paused) return v1::Wait::PROJECT_PAUSED;
    reason = v1::Wait::UNSUPPORTED;
  }
  return reason;
}

std::optional<UnitId> WorkFinder::find_replica(Source& source, const Device& device) {
  if (!source.replicas)
    source.replicas = store::open_replicas(context_.db, source.queue, kRowsToLookAt / 2);
  // A third copy must not go to the device that gave the second.
  return take_unit_of_first(*source.replicas, [&](const WantedReplica& replica) {
    return may_replicate(replica, device.identity, context_.now, context_.policy) &&
           !store::has_failed_on(context_.db, replica.unit, device.identity.host) &&
           !has_searched(device.identity, store::accepted_results(context_.db, replica.unit));
  });
}

std::optional<UnitId> WorkFinder::find_queued(Source& source, HostId host) {
  if (source.out_of_units) return std::nullopt;
  const std::optional<QueuedUnit> found = store::find_queued_unit(
      context_.db, source.queue, host, kRowsToLookAt, [&](const QueuedUnit& unit) {
        const bool contested = unit.failed_on_this_host && other_hosts_work(host);
        const bool allowed = may_lease(unit, contested, context_.now, context_.policy);
        passed_over_units_ |= !allowed;
        return allowed;
      });
  source.out_of_units = !found;
  return found ? std::optional(found->id) : std::nullopt;
}

std::optional<UnitId> WorkFinder::find_straggler(Source& source, const Device& device) {
  if (!source.stragglers)
    source.stragglers = store::lone_leases(context_.db, source.queue, kRowsToLookAt);
  return take_unit_of_first(*source.stragglers, [&](const Lease& lease) {
    return should_double(lease, device, context_.now, context_.policy) &&
           !store::has_failed_on(context_.db, lease.unit, device.identity.host);
  });
}

bool WorkFinder::other_hosts_work(HostId host) {
  const Time since = context_.now - context_.policy.patience;
  return store::any_device_seen_since(
      context_.db, since, kRowsToLookAt,
      [&](const DeviceIdentity& device) { return device.host != host; });
}

}  // namespace chirpgrid::server
