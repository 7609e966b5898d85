#pragma once

#include <string>

#include "server/base/policy.h"
#include "server/rpc/rate_limiter.h"
#include "server/store/folder/data_folder.h"

namespace chirpgrid::server {

struct ServeOptions {
  std::string listen = "127.0.0.1:50051";
  std::string http;  // Empty for no site.
  bool http_behind_proxy = false;
  std::string client_url;
  std::string public_address;
  std::string tls_certificate;
  std::string tls_key;
  unsigned check_threads = 0;  // 0 for every core.
  Policy policy;
  RateLimits limits;
};

// Until SIGTERM or SIGINT. Call it before any thread is started.
void serve(const store::DataFolder& folder, const ServeOptions& options);

}  // namespace chirpgrid::server
