// The read-only site, with its JSON API. docs/site.md describes it.

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/net/listening_socket.h"
#include "server/base/policy.h"
#include "server/leaderboard/leaderboards.h"
#include "server/rpc/rate_limiter.h"
#include "server/store/folder/data_folder.h"

namespace chirpgrid::server::web {

struct SiteOptions {
  std::string join_address;  // Empty if joining needs an invitation.
  Policy policy;
  RateLimits limits;
  bool behind_proxy = false;
  std::string client_url{};  // Where visitors can download the client, or empty.
};

// It serves from its construction on, through threads and connections of its own.
class Site {
 public:
  Site(std::vector<Socket> sockets, const store::DataFolder& folder, Leaderboards& leaderboards,
       const SiteOptions& options);
  ~Site();

 private:
  class Dispatcher;
  std::unique_ptr<Dispatcher> dispatcher_;
};

}  // namespace chirpgrid::server::web
