// Parsing what the database holds of a unit.

#pragma once

#include <stdexcept>
#include <string>

#include "server/store/signals/findings.h"
#include "server/store/signals/signal_pieces.h"

namespace chirpgrid::server {

inline constexpr const char* kDamagedMessage =
    "a stored unit or result is damaged: restore a backup";

// A v1::Unit or a v1::Result.
template <class Message>
Message parse_stored(const std::string& bytes) {
  Message message;
  if (!message.ParseFromString(bytes)) throw std::runtime_error(kDamagedMessage);
  return message;
}

inline store::Findings stored_findings(const store::MergeInput& input) {
  std::optional<store::Findings> findings = store::parse_findings(input.records, input.cleaning);
  if (!findings) throw std::runtime_error(kDamagedMessage);
  return *std::move(findings);
}

}  // namespace chirpgrid::server
