// How commands reach the daemon: a Unix socket in its data folder. A caller sends a
// ControlRequest, and is answered with a ControlResponse.

#pragma once

#include <filesystem>
#include <functional>

#include "chirpgrid/v1/client.pb.h"
#include "common/open_file.h"

namespace chirpgrid {

// Only the daemon's user and group can open it.
class ControlSocket {
 public:
  // It throws std::invalid_argument to refuse.
  using Handler = std::function<v1::ClientStatus(const v1::ControlRequest&)>;

  // The caller holds the lock on the folder, so a socket that is there is stale.
  explicit ControlSocket(const std::filesystem::path& data_dir);
  ~ControlSocket();

  // It is readable when a caller waits.
  [[nodiscard]] int descriptor() const { return listener_.get(); }
  // A caller that says nothing is dropped within a fraction of a second.
  void answer_one(const Handler& handler) const;

 private:
  std::filesystem::path path_;
  OwnedDescriptor listener_;
};

// Throws std::runtime_error, with what to do, if no daemon answers or if it refuses.
v1::ClientStatus ask_daemon(const std::filesystem::path& data_dir,
                            const v1::ControlRequest& request);
v1::ClientStatus daemon_status(const std::filesystem::path& data_dir);

}  // namespace chirpgrid
