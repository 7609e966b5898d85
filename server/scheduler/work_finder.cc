#include "server/scheduler/work_finder.h"

#include <algorithm>
#include <set>
#include <utility>

#include "server/scheduler/rules.h"
#include "server/scheduler/sharing.h"
#include "server/store/accounts/devices.h"
#include "server/store/trust/failures.h"
#include "server/store/trust/test_units.h"
#include "server/store/work/leases.h"
#include "server/store/work/projects.h"
#include "server/store/work/results.h"
#include "server/store/work/sharing.h"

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
std::optional<Candidate> take_first(std::vector<Candidate>& candidates, Suits suits) {
  const auto found = std::ranges::find_if(candidates, suits);
  if (found == candidates.end()) return std::nullopt;
  Candidate taken = std::move(*found);
  candidates.erase(found);
  return taken;
}

}  // namespace

std::set<std::string> analyses_offered(const v1::SyncRequest& request,
                                       const v1::DeviceRequest& device) {
  std::set<std::string> analyses(request.analyses().begin(), request.analyses().end());
  analyses.insert(device.analyses().begin(), device.analyses().end());
  return analyses;
}

WorkFinder::WorkFinder(const Context& context, const Host& host, const v1::SyncRequest& request)
    : context_(context),
      host_(host.id),
      account_(host.account.id),
      is_tested_(!host.is_local),
      short_of_traffic_(request.short_of_traffic()),
      has_kept_units_(store::has_kept_units(context.db, host.id)),
      projects_(projects_asked_for(context, request)) {
  std::set<std::string> analyses;
  for (const v1::DeviceRequest& device : request.devices()) {
    analyses.merge(analyses_offered(request, device));
  }
  for (const Project& project : projects_) {
    if (project.paused) continue;
    for (const std::string& analysis : analyses) {
      Source& source = sources_.emplace_back();
      source.queue = {project.id, analysis};
      source.priority = project.priority;
      if (short_of_traffic_) narrow_to_richest(source);
    }
  }
  if (short_of_traffic_) sort_by_richness();
}

void WorkFinder::narrow_to_richest(Source& source) {
  const store::RichestPart part =
      store::richest_part(context_.db, source.queue, context_.policy.shuffled_units);
  source.queue = part.queue;
  source.richness = part.richness;
}

void WorkFinder::sort_by_richness() {
  std::ranges::stable_sort(sources_, std::greater<>(), [](const Source& source) {
    return std::pair(source.priority, source.richness);
  });
}

template <class Look>
std::optional<Offer> WorkFinder::from_first_source(const Seeker& seeker, Look look) {
  for (Source& source : sources_) {
    if (!seeker.analyses.contains(source.queue.analysis)) continue;
    std::optional<Offer> offer = look(source);
    if (!offer) continue;
    offer->project = source.queue.project;
    last_source_ = &source;
    return offer;
  }
  return std::nullopt;
}

std::optional<Offer> WorkFinder::find(Seeker& seeker, const AccountRecord& account) {
  // The last lease may have taken the last unit of its part.
  if (short_of_traffic_ && last_source_ != nullptr) {
    narrow_to_richest(*std::exchange(last_source_, nullptr));
    sort_by_richness();
  }
  seeker.found_no_test = false;
  std::optional<Offer> offer;
  if (has_kept_units_ && is_past_first_test(seeker.device)) {
    offer = from_first_source(seeker, [&](Source& source) {
      return find_kept(source.queue, true) ? find_new_work(source, seeker, account) : std::nullopt;
    });
  }
  if (offer) return offer;
  offer = from_first_source(seeker,
                            [&](Source& source) { return find_new_work(source, seeker, account); });
  return offer || seeker.found_no_test ? offer : find_left_over(seeker, account);
}

Offer WorkFinder::accept(const Offer& offer) {
  if (!offer.starts_bundle) return offer;
  // The account then gets the test when the unit's turn comes.
  if (offer.test != TestId{}) store::give_test(context_.db, offer.test, account_);
  take_bundle(context_, offer.unit, host_);
  has_kept_units_ = true;
  return find_kept(last_source_->queue, false).value_or(offer);
}

std::optional<Offer> WorkFinder::find_left_over(Seeker& seeker, const AccountRecord& account) {
  const Device& device = seeker.device;
  const auto find_within = [&](Reach reach) -> std::optional<Offer> {
    if (!passed_over_units_ || seeker.holds >= context_.policy.first_cap) return std::nullopt;
    return from_first_source(seeker, [&](Source& source) {
      const store::Queue whole{source.queue.project, source.queue.analysis};
      const int queued =
          store::count_queued_units(context_.db, whole, context_.policy.shuffled_units);
      return draw_queued(whole, device, queued, reach);
    });
  };
  if (auto kept = find_within(Reach::kKeptForOthers)) return kept;
  const std::optional<Offer> copy = from_first_source(seeker, [&](Source& source) {
    const std::optional<Offer> unearned = find_unearned(source, device.identity, account);
    return unearned || seeker.holds > 0 ? unearned : find_straggler(source, device);
  });
  return copy ? copy : find_within(Reach::kAwaitingSources);
}

v1::Wait::Reason WorkFinder::why_none() const {
  if (passed_over_units_) return v1::Wait::WORK_DELAYED;
  v1::Wait::Reason reason = v1::Wait::NO_WORK;
  for (const Project& project : projects_) {
    // Its unit goes back into the queue. Before the report, this would give the test away.
    if (!project.paused && store::has_unchecked_test(context_.db, project.id))
      return v1::Wait::WORK_DELAYED;
    if (store::count_units(context_.db, project.id, UnitState::kQueued) == 0) continue;
    if (project.paused) return v1::Wait::PROJECT_PAUSED;
    if (!gave_up_units_) reason = v1::Wait::UNSUPPORTED;
  }
  return reason;
}

std::optional<Offer> WorkFinder::find_new_work(Source& source, Seeker& seeker,
                                               const AccountRecord& account) {
  const int queued =
      is_tested_ && (!source.out_of_units || has_kept_units_)
          ? store::count_queued_units(context_.db, source.queue, context_.policy.shuffled_units)
          : 0;
  if (queued > 0) {
    if (auto test = find_test(source, seeker, account, queued)) return test;
    if (seeker.found_no_test) return std::nullopt;
  }
  if (auto replica = find_replica(source, seeker.device)) return replica;
  if (auto remade = find_kept(source.queue, true)) return remade;
  return find_free(source, seeker.device, queued);
}

std::optional<Offer> WorkFinder::find_test(const Source& source, Seeker& seeker,
                                           const AccountRecord& account, int queued) {
  const Device& device = seeker.device;
  const Policy& policy = context_.policy;
  const bool is_new = needs_first_test(device);
  const bool is_first =
      is_new && !seeker.holds_test && !store::has_unchecked_test(context_.db, device.id);
  const bool is_due =
      context_.chance() < (is_first ? first_test_chance(device, seeker.holds, queued, policy)
                                    : later_test_chance(device, seeker.holds, policy));
  if (!is_new && !is_due) return std::nullopt;
  std::vector<store::TestUnit> stock = store::tests_in_stock(context_.db, source.queue);
  if (is_new) std::erase_if(stock, [](const auto& test) { return !test.has_every_type; });
  // A new device waits whether or not it has or would get a test, or the wait would tell.
  if (stock.empty() && is_new &&
      (device.awaits_test_since == Time{} ||
       context_.now < device.awaits_test_since + policy.test_patience)) {
    seeker.found_no_test = passed_over_units_ = true;
  }
  if (stock.empty() || !is_due ||
      store::count_given_tests(context_.db, device.identity.account) >= most_open_tests(account)) {
    return std::nullopt;
  }
  const store::TestUnit& test = stock[draw_below(stock.size())];
  return hide_among_bundles(source, device, {.unit = test.unit, .test = test.id});
}

// A test must not stand out from a host's run of neighbours. So it comes in a bundle of its own,
// after those that the host has.
std::optional<Offer> WorkFinder::hide_among_bundles(const Source& source, const Device& device,
                                                    Offer test) {
  if (!is_past_first_test(device)) return test;
  const store::Keeping keeping = store::keeping_of(context_.db, test.unit);
  test.starts_bundle =
      find_kept(source.queue, false) ||
      (keeping.bundle != 0 && is_fast_enough_for_bundle(context_, device, test.unit));
  const bool is_anothers = keeping.host != HostId{} && keeping.host != host_;
  return test.starts_bundle && is_anothers ? std::nullopt : std::optional(test);
}

bool WorkFinder::is_past_first_test(const Device& device) const {
  return !is_tested_ || !needs_first_test(device);
}

// A third copy must not go to the device that gave the second.
bool WorkFinder::suits_replica(const WantedReplica& replica, const DeviceIdentity& device) {
  return may_replicate(replica, device, context_.now, context_.policy) &&
         !store::has_failed_on(context_.db, replica.unit, device.host) &&
         !has_searched(device, store::accepted_results(context_.db, replica.unit));
}

std::optional<Offer> WorkFinder::find_replica(Source& source, const Device& device) {
  if (!source.replicas)
    source.replicas = store::open_replicas(context_.db, source.queue, kRowsToLookAt / 2);
  const auto found = take_first(*source.replicas, [&](const WantedReplica& replica) {
    return suits_replica(replica, device.identity);
  });
  if (!found) return std::nullopt;
  return Offer{found->unit, LeasePurpose::kReplica};
}

// Units with recipes cost no traffic, so they need not be of the queue's richest part.
std::optional<Offer> WorkFinder::find_kept(const store::Queue& queue, bool has_recipe) {
  if (!has_kept_units_) return std::nullopt;
  const std::optional<UnitId> unit = store::first_kept_unit(
      context_.db, has_recipe ? store::Queue{queue.project, queue.analysis} : queue, host_,
      has_recipe);
  return unit ? std::optional(Offer{*unit}) : std::nullopt;
}

std::optional<Offer> WorkFinder::find_free(Source& source, const Device& device, int queued) {
  if (is_past_first_test(device)) {
    if (auto kept = find_kept(source.queue, false)) return kept;
  }
  if (source.out_of_units) return std::nullopt;
  if (auto unit = draw_queued(source.queue, device, queued, Reach::kFree)) return unit;
  if (source.queue.richness) {
    source.queue.richness.reset();
    return find_free(source, device, queued);
  }
  source.out_of_units = true;
  return std::nullopt;
}

// It draws as tests are drawn: from the first `queued`, and then from that unit's bundle.
std::optional<Offer> WorkFinder::draw_queued(const store::Queue& queue, const Device& device,
                                             int queued, Reach reach) {
  const auto find_after = [&](int skipped) {
    return store::find_queued_unit(
        context_.db, queue, account_, reach == Reach::kKeptForOthers ? context_.now : Time{},
        skipped, kRowsToLookAt,
        [&](const QueuedUnit& unit) { return is_ready(unit, device.identity, reach); });
  };
  const auto skipped = static_cast<int>(queued > 0 ? draw_below(queued) : 0);
  std::optional<QueuedUnit> found = skipped > 0 ? find_after(skipped) : std::nullopt;
  if (!found) found = find_after(0);
  if (!found) return std::nullopt;
  Offer offer{found->id};
  if (!found->is_source) return offer;
  offer.starts_bundle =
      is_past_first_test(device) && is_fast_enough_for_bundle(context_, device, found->id);
  if (is_tested_ && !offer.starts_bundle && found->available_at == Time{}) {
    const std::vector<UnitId> mates = store::unseen_bundle_mates(context_.db, found->id);
    if (!mates.empty()) offer.unit = mates[draw_below(mates.size())];
  }
  return offer;
}

bool WorkFinder::is_ready(const QueuedUnit& unit, const DeviceIdentity& device, Reach reach) {
  const Policy& policy = context_.policy;
  std::optional<Time> own_turn = Time{};
  if (unit.failed_for_this_account) {
    const OwnFailures own = store::own_failures(context_.db, unit.id, device);
    own_turn = next_try_at(own, own.on_this_host && other_hosts_work(device.host), policy);
  }
  gave_up_units_ |= !own_turn;
  if (!own_turn) return false;
  std::optional<Time> turn = unit.available_at;
  if (unit.kept_for != HostId{} && reach != Reach::kFree) {
    // Only a unit with a recipe would cost more traffic on another host.
    turn = unit.has_recipe ? *turn - policy.keeping_time + policy.min_straggler_age : Time{};
  } else if (unit.has_recipe && context_.now >= *turn) {
    turn = turn_for_unit_with_recipe(context_, unit.id, host_, reach == Reach::kAwaitingSources);
  }
  const bool ready = turn && context_.now >= std::max(*own_turn, *turn);
  passed_over_units_ |= !ready;
  return ready;
}

std::optional<Offer> WorkFinder::find_unearned(Source& source, const DeviceIdentity& device,
                                               const AccountRecord& account) {
  if (!may_take_over(account, Seconds::max(), false, context_.policy)) return std::nullopt;
  if (!source.unearned) {
    source.unearned =
        store::unearned_units(context_.db, source.queue, device.account, kRowsToLookAt);
    // A newcomer's copy leaves the unit in this list, and they should not all take the same one.
    std::vector<store::UnearnedUnit>& units = *source.unearned;
    std::rotate(units.begin(), units.begin() + static_cast<int>(draw_below(units.size())),
                units.end());
  }
  const auto found = take_first(*source.unearned, [&](const store::UnearnedUnit& held) {
    if (!may_take_over(account, context_.now - held.since, held.is_replica, context_.policy))
      return false;
    if (!held.is_replica) return !store::has_failed_on(context_.db, held.unit, device.host);
    const std::optional<WantedReplica> replica = store::wanted_replica(context_.db, held.unit);
    return replica && suits_replica(*replica, device);
  });
  if (!found) return std::nullopt;
  return Offer{found->unit, found->is_replica ? LeasePurpose::kReplica : LeasePurpose::kDouble};
}

std::optional<Offer> WorkFinder::find_straggler(Source& source, const Device& device) {
  if (!source.stragglers)
    source.stragglers = store::lone_leases(context_.db, source.queue, kRowsToLookAt);
  const auto found = take_first(*source.stragglers, [&](const Lease& lease) {
    return should_double(lease, device, context_.now, context_.policy) &&
           !store::has_failed_on(context_.db, lease.unit, device.identity.host);
  });
  if (!found) return std::nullopt;
  return Offer{found->unit, LeasePurpose::kDouble};
}

size_t WorkFinder::draw_below(size_t end) {
  return static_cast<size_t>(context_.chance() * static_cast<double>(end));
}

bool WorkFinder::other_hosts_work(HostId host) {
  const Time since = context_.now - context_.policy.patience;
  return store::any_device_seen_since(
      context_.db, since, kRowsToLookAt,
      [&](const DeviceIdentity& device) { return device.host != host; });
}

}  // namespace chirpgrid::server
