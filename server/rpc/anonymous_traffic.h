// Bounds what the server holds for a caller who has shown no secret.
//
// gRPC buffers a whole message before it looks at its size, so its own limit does not bound memory.
// The kernel, though, counts each connection's bytes. Those that have not yet become a whole
// request are what gRPC holds, and a connection that has too many is closed.

#pragma once

#include <sys/types.h>

#include <cstdint>
#include <mutex>
#include <string>
#include <thread>
#include <unordered_map>
#include "common/open_file.h"

namespace chirpgrid::server {

// For any thread. Connections are named by Peer::endpoint.
class AnonymousTraffic {
 public:
  AnonymousTraffic();

  // Call it before gRPC has the socket, which stays gRPC's to close.
  void watch(int socket);

  // A request of this size has left gRPC's buffers.
  void note_request(const std::string& endpoint, size_t size_bytes);
  // A good secret has come over the connection, which is watched no more.
  void note_authenticated(const std::string& endpoint);
  [[nodiscard]] bool is_anonymous(const std::string& endpoint);

 private:
  struct Connection {
    std::string endpoint;
    ino_t inode = 0;  // gRPC does not tell when it closes a socket, whose number is then reused.
    uint64_t allowed_bytes = 0;
  };

  void run(const std::stop_token& stop);
  void close_if_over(int socket);
  void forget(int socket);

  OwnedDescriptor arrivals_;  // An epoll instance.
  OwnedDescriptor stop_event_;
  std::mutex mutex_;
  std::unordered_map<int, Connection> connections_;  // By socket.
  std::unordered_map<std::string, int> sockets_;     // By endpoint.
  std::jthread thread_;
};

}  // namespace chirpgrid::server
