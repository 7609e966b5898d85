// What a server tells its operator as it starts.

#pragma once

#include <string>

#include "common/net/listening_socket.h"
#include "server/base/context.h"

namespace chirpgrid::server {

// Secrets go to standard output, apart from the log. `invitation` is empty if none is needed.
void print_join_command(const std::string& join_address, const std::string& invitation);
void print_private_link(const ListeningSockets& http, const std::string& site_token);

std::string held_hosts_notice(int64_t held_hosts);

// For a week from the first start on a backup, it logs what the restore has undone. It also logs
// that hosts are held, for as long as any are.
void warn_if_restored(const Context& context);

}  // namespace chirpgrid::server
