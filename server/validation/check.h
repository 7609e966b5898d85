// The arithmetic of checking one result. It uses no database, so any number can run at once.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/store/folder/data_folder.h"
#include "server/store/work/results.h"

namespace chirpgrid::server {

struct CheckJob {
  // An accepted result of the same unit.
  struct Peer {
    ResultId id{};
    std::string records;
    std::string description;
  };

  store::WaitingCheck waiting;
  std::string description;  // For the log.
  UnitInput unit;
  std::string planted;  // Of a test unit: what the server added to its samples.
  std::vector<Peer> peers;
};

struct CheckOutcome {
  enum class Kind : uint8_t {
    kCorrect,  // As far as can be told.
    kWrong,
    // Neither of these is the host's fault.
    kUploadLost,
    kPostponed,  // The server could not check it now.
  };

  struct Comparison {
    ResultId peer{};
    std::optional<std::string> peer_fault;
    bool undecided = false;
  };

  Kind kind = Kind::kPostponed;
  std::string reason;
  std::string records;                  // The serialised result as recomputed.
  double operations = 0;                // Of the work that it covers.
  std::vector<Comparison> comparisons;  // None, or one for each of the peers.
  bool is_void_test = false;            // It rightly stopped before a planted signal.
};

// Recheck, audit, and comparison with what was planted or with each peer. It does not throw.
CheckOutcome run_check(const store::DataFolder& folder, const CheckJob& job, uint64_t audit_seed);

}  // namespace chirpgrid::server
