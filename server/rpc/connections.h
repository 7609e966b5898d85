// Bounds the connections of each address, and the memory that unfinished requests take.
//
// gRPC buffers a whole message before it looks at its size, so its own limit does not bound memory.
// The kernel, though, counts each connection's bytes. Those that have not yet become a whole
// request are what gRPC holds. A connection that has shown no secret may have only a few. When all
// connections together have too many, the network that has the most loses its fullest one.

#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <unordered_map>

#include "common/open_file.h"
#include "server/rpc/peer.h"

namespace chirpgrid::server {

// For any thread.
class Connections {
 public:
  Connections();

  // Call it before gRPC has the socket, which stays the caller's to close. It says no if the peer's
  // network has `limit` connections already.
  bool add(int socket, const Peer& peer, int limit);

  // A request of this size has left gRPC's buffers.
  void note_request(const Peer& peer, size_t size_bytes);
  // A good secret has come over the peer's connection.
  void note_authenticated(const Peer& peer);
  [[nodiscard]] bool is_anonymous(const Peer& peer);

 private:
  struct Connection {
    Peer peer;
    ino_t inode = 0;  // gRPC does not tell when it closes a socket, whose number is then reused.
    bool anonymous = true;
    int64_t received_bytes = 0;
    int64_t unfinished_bytes = 0;
  };

  Connection* find(const Peer& peer);
  void run(const std::stop_token& stop);
  void count_arrivals(int socket, Connection& connection);
  void close_fullest();
  void close(int socket);
  void forget(int socket);

  OwnedDescriptor arrivals_;  // An epoll instance.
  OwnedDescriptor stop_event_;
  std::mutex mutex_;
  std::unordered_map<int, Connection> connections_;            // By socket.
  std::map<std::string, std::map<std::string, int>> sockets_;  // By network, and then by endpoint.
  int64_t unfinished_bytes_ = 0;                               // Of them all.
  std::jthread thread_;
};

}  // namespace chirpgrid::server
