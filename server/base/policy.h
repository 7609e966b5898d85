#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "server/base/records.h"

namespace chirpgrid::server {

// The numbers behind the server's rules.
struct Policy {
  std::vector<std::string> sample_mirrors;  // URLs of copies of samples/, each ending in a slash.

  // With neither, only callers on the operator's own machine sign up without an invitation.
  bool open_sign_up = false;
  bool invite_only = false;
  int max_hosts_per_account = 100'000;  // A cluster makes a host for each job.
  int max_devices_per_host = 1024;      // Each change of driver makes one.

  // Leases.
  double assumed_operations_per_s = 2e9;  // One slow core, until a device has been measured.
  double deadline_slack = 4;
  Seconds min_deadline = std::chrono::minutes(15);
  Seconds max_deadline = std::chrono::days(7);
  Seconds lease_retention = std::chrono::days(30);
  int first_cap = 2;
  int max_cap = 500;
  Seconds buffer_time = std::chrono::hours(6);
  Seconds max_retry_wait = std::chrono::minutes(10);

  // What an account may hold, on all its devices together.
  int unearned_leases = 16;  // Two for each card of a large machine.
  int leases_per_result = 4;
  // Of a project's unfinished units, unearned leases may take this share or this number. Past that
  // an account gets one.
  double unearned_share = 0.5;
  int least_unearned_units = 64;

  // Stragglers.
  Seconds min_straggler_age{30};
  Seconds straggler_silence = std::chrono::minutes(5);

  // Failing units.
  int hosts_to_park = 3;
  int failures_to_park = 8;
  Seconds failure_delay{2};  // For each failure so far.
  Seconds uncounted_failure_lifetime = std::chrono::days(1);

  // Replicas.
  int probation_replicas = 5;
  double replica_fraction = 0.03;
  Seconds replica_lifetime = std::chrono::days(1);
  int max_paid_copies = 4;

  // Test units.
  int first_test_within = 3;  // Of a device's leases.
  double test_fraction = 0.01;
  Seconds test_patience{20};  // How long a new device is kept waiting for one to be made.
  // Test units are made ahead, from among this many at the head of a queue. Ordinary leases are
  // drawn from the same, so that a unit's place in the order tells nothing.
  int shuffled_units = 64;

  // How long work is kept for the host that suits it best, and how long a silent one counts.
  Seconds patience = std::chrono::minutes(10);

  // How long units are kept for a host that can share their samples, while others have work.
  Seconds keeping_time = std::chrono::minutes(30);

  // Unchecked results at which devices get one unit at a time, get none, and cannot report.
  int64_t backlog_to_slow = 500;
  int64_t backlog_to_stop = 2'000;
  int64_t max_backlog = 20'000;
};

}  // namespace chirpgrid::server
