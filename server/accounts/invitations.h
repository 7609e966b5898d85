// Who may open an account.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "server/base/context.h"

namespace chirpgrid::server {

// A caller on loopback is local unless the server is told that it may come through a tunnel.
enum class Caller : uint8_t { kLocal, kRemote };

bool needs_invitation(const Policy& policy, Caller caller);

// Uses the invitation up by one, if one is needed. Throws Refusal.
void admit_new_account(const Context& context, Caller caller, std::string_view code);

struct NewInvitation {
  int64_t id = 0;
  std::string code;
};
NewInvitation create_invitation(const Context& context, int uses, const std::string& note = "");

// The code in the join command. It opens any number of accounts, and stays the same until it is
// cancelled.
std::string join_command_invitation(const Context& context);

// Throws Refusal.
void cancel_invitation(sqlite::Database& db, const std::string& id_or_code);

}  // namespace chirpgrid::server
