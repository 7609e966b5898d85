// What the server knows of each thing, as plain values. The enums' numbers are stored. The store
// fills a record's fields in the order of a query's columns, so change both together.

#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "workunits/signals/ids.h"

namespace chirpgrid::server {

inline double unix_s(Time time) { return time.time_since_epoch().count(); }

// Whole numbers, so that the ledger adds up exactly.
using Microcredits = int64_t;

enum class AccountId : int64_t {};
enum class TeamId : int64_t {};
enum class HostId : int64_t {};
enum class DeviceId : int64_t {};
enum class ModelId : int64_t {};
enum class LeaseId : int64_t {};
enum class ResultId : int64_t {};
enum class TestId : int64_t {};

struct Project {
  ProjectId id{};
  std::string name;
  int32_t priority = 0;
  bool paused = false;
};

enum class UnitState : uint8_t {
  kQueued = 0,
  kLeased = 1,
  kChecking = 2,
  kDone = 3,
  kParked = 4,
  kCancelled = 5,
  kRemoved = 6,  // For good. Only its row is left, for the ledger's sake.
};

inline constexpr std::array kLiveUnitStates{UnitState::kQueued,   UnitState::kLeased,
                                            UnitState::kChecking, UnitState::kDone,
                                            UnitState::kParked,   UnitState::kCancelled};

// The facts that decide a unit's state.
struct UnitFacts {
  UnitState state = UnitState::kQueued;
  bool has_result = false;
  bool has_unchecked_result = false;
  bool has_active_lease = false;
  bool parked = false;
  bool cancelled = false;
  bool has_earned_lease = false;
  bool is_unearned = false;  // As last stored.
};

// What is needed to search a unit, or to check its result.
struct UnitInput {
  std::string name;
  std::string project;
  std::string settings;  // A serialised v1::Unit without its samples' data.
  std::string samples_sha256;
  int64_t samples_size_bytes = 0;
  int64_t max_result_bytes = 0;
  double operations = 0;
  bool is_source = false;  // Other units' recipes draw on its samples.
  bool has_recipe = false;
};

struct QueuedUnit {
  UnitId id{};
  Time available_at;
  bool failed_for_this_account = false;
  HostId kept_for{};  // Until available_at, or 0.
  bool is_source = false;
  bool has_recipe = false;
};

// One account's failures on one unit.
struct OwnFailures {
  int total = 0;
  bool on_this_host = false;
  Time latest_at;
};

struct FailureCounts {
  int total = 0;
  int hosts = 0;
};

struct Account {
  AccountId id{};
  std::string name;
  TeamId team{};  // 0 for none.
  std::string team_name;
  bool banned = false;
  bool shares_stats = false;
  bool held = false;  // Its keys may have been replaced since the backup that was restored.
};

struct AccountRecord {
  int64_t paid_results = 0;
  int64_t holds = 0;  // Active leases and unchecked results.
};

struct Host {
  HostId id{};
  Account account;
  int64_t session = 0;
  bool revoked = false;
  bool banned = false;
  bool held = false;  // It may have been shut out since the backup that was restored.
  Time seen_at;
  bool is_local = false;  // This call comes from the operator's own machine. It is not stored.
};

// Whose a device is and what it is, for telling how independent two results are.
struct DeviceIdentity {
  AccountId account{};
  HostId host{};
  ModelId model{};
  std::string uuid;
};

struct Device {
  DeviceId id{};
  DeviceIdentity identity;
  // Decaying sums over accepted results, timed by the server.
  double measured_operations = 0;
  Seconds measured_time{};
  int64_t accepted_results = 0;
  // These five are since its trust was last reset.
  int good_replicas = 0;
  int64_t reports = 0;
  int64_t passed_tests = 0;
  int64_t void_tests = 0;  // Tests whose results overflowed before a planted signal.
  Time awaits_test_since;  // 0 unless it has found none in stock.

  int strikes = 0;
  Time rest_until;
  Time reported_at;
  Time seen_at;
};

enum class LeasePurpose : uint8_t { kFirst = 0, kReplica = 1, kDouble = 2 };

enum class LeaseState : uint8_t {
  kActive = 0,
  kExpired = 1,  // It no longer holds the unit, but may still be reported.
  kReported = 2,
  kReturned = 3,
};

struct Lease {
  LeaseId id{};
  UnitId unit{};
  HostId host{};
  DeviceId device{};
  std::string device_uuid;
  LeasePurpose purpose = LeasePurpose::kFirst;
  LeaseState state = LeaseState::kActive;
  Time issued_at;
  Time progressed_at;
  Time deadline;
  double fraction_done = 0;
  double operations = 0;
  UnitState unit_state = UnitState::kQueued;
  TestId test{};          // The test unit whose samples it names, or 0.
  bool unearned = false;  // Its account's accepted work does not cover it.
};

// How independent two devices are, from least to most.
enum class Distance : uint8_t {
  kSameDevice = 0,
  kOtherDevice = 1,
  kOtherAccount = 2,
  kOtherAccountAndModel = 3,
};

struct WantedReplica {
  UnitId unit{};
  DeviceIdentity original;
  Distance best_distance = Distance::kOtherDevice;  // Of the devices at work when it was wanted.
  Time wanted_at;
};

enum class ResultState : uint8_t { kUnchecked = 0, kAccepted = 1, kRejected = 2, kWithdrawn = 3 };

struct ResultRow {
  ResultId id{};
  UnitId unit{};
  DeviceId device{};
  DeviceIdentity origin;
  bool is_replica = false;
  TestId test{};  // 0 for none.
  ResultState state = ResultState::kUnchecked;
  bool confirmed = false;  // A replica agreed, or it is a test unit that was passed.
  Microcredits credit = 0;
  Microcredits worth = 0;  // What it earns if it is paid.
  Seconds elapsed{};       // The device's time for it, as the server saw it.
  std::string reason;
};

// Where an unchecked result lies in the upload spool.
struct UploadPlace {
  int64_t segment = 0;
  int64_t offset = 0;
  int64_t size_bytes = 0;
  std::string sha256;
};

// An empty field matches anything.
struct DeviceFilter {
  std::string model;
  std::string driver;
  std::string client_version;
};

// The units in which credit is stored and shown.

inline constexpr double kMicrocreditsPerCredit = 1e6;
inline constexpr Seconds kRecentCreditHalfLife = std::chrono::days(7);

constexpr double in_credits(Microcredits amount) {
  return static_cast<double>(amount) / kMicrocreditsPerCredit;
}

}  // namespace chirpgrid::server
