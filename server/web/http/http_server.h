#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "common/net/listening_socket.h"
#include "server/web/http/connection_table.h"
#include "server/web/http/http.h"

struct MHD_Daemon;

namespace chirpgrid::server::web {

// Serves GET and HEAD, from its construction on. A connection that waits holds no thread.
class HttpServer {
 public:
  // It runs on the thread that serves all connections, so it must neither wait nor throw.
  using Handler = std::function<void(const Request&, const Respond&)>;

  struct Options {
    int connections_per_address = 0;
    bool behind_proxy = false;  // A peer on loopback counts as a proxy in any case.
  };

  HttpServer(std::vector<Socket> sockets, const Options& options, Handler handler);
  // Waits until the handler has responded to all that it was given.
  ~HttpServer();

 private:
  struct Callbacks;
  using Daemon = std::unique_ptr<MHD_Daemon, void (*)(MHD_Daemon*)>;

  Options options_;
  Handler handler_;
  std::mutex mutex_;
  std::condition_variable all_answered_;
  int unanswered_ = 0;
  bool stopping_ = false;
  ConnectionTable connections_;
  std::vector<Daemon> daemons_;
  std::jthread deadline_keeper_;
};

}  // namespace chirpgrid::server::web
