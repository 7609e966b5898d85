#pragma once

#include <string>
#include <thread>
#include <vector>

#include "client/state/threads.h"
#include "common/open_file.h"

namespace chirpgrid {

// An HTTP proxy on loopback. Whatever a CONNECT asks for, it leads to one port of this machine.
class TestProxy {
 public:
  explicit TestProxy(int server_port);

  std::string address;
  Guarded<std::string> requests;  // Their heads, one after another.

 private:
  void relay(int caller, const std::stop_token& stop);

  int server_port_;
  OwnedDescriptor listener_;
  std::jthread thread_;
};

}  // namespace chirpgrid
