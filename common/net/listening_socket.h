#pragma once

#include <string>
#include <vector>

#include "common/open_file.h"

namespace chirpgrid {

class Socket : public OwnedDescriptor {
 public:
  using OwnedDescriptor::OwnedDescriptor;

  void switch_on(int level, int option) const;
};

struct ListeningSockets {
  std::vector<Socket> sockets;  // Non-blocking; one for each address of the host.
  std::string host;             // As it was given.
  int port = 0;
  bool loopback_only = true;
  bool all_interfaces = false;
};

// `address` is HOST:PORT, where port 0 lets the system choose. Throws, and names the cause.
ListeningSockets listen_on(const std::string& address);

}  // namespace chirpgrid
