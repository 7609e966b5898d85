#pragma once

#include <memory>
#include <vector>

#include "common/net/listening_socket.h"
#include "common/net/tls_identity.h"
#include "server/rpc/handlers.h"

namespace chirpgrid::server {

// The gRPC services, with health checking and reflection. It serves from its construction on. Its
// destructor stops taking calls, and waits for those under way.
class RpcServer {
 public:
  RpcServer(std::vector<Socket> sockets, const TlsIdentity& identity, const RateLimits& limits,
            Handlers& handlers);
  RpcServer(const RpcServer&) = delete;
  RpcServer& operator=(const RpcServer&) = delete;
  ~RpcServer();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace chirpgrid::server
