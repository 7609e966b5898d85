#include "client/service/control_socket.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <stdexcept>

namespace chirpgrid {
namespace {

constexpr const char* kSocketName = "control.sock";

// Calls bind or connect. An address holds only 107 bytes, so a deeper folder is reached through a
// descriptor.
int at_control_address(decltype(&connect) call, int socket, const std::filesystem::path& folder) {
  const OwnedDescriptor open_folder(open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (open_folder.get() < 0) return -1;
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  std::string path = folder / kSocketName;
  if (path.size() >= sizeof address.sun_path) {
    path = fmt::format("/proc/self/fd/{}/{}", open_folder.get(), kSocketName);
  }
  path.copy(address.sun_path, path.size());
  return call(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

void limit_waits(int socket, timeval timeout) {
  setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
}

}  // namespace

ControlSocket::ControlSocket(const std::filesystem::path& data_dir)
    : path_(data_dir / kSocketName),
      listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  const std::string purpose = "cannot make the control socket " + path_.string();
  std::filesystem::remove(path_);
  check_call(at_control_address(bind, listener_.get(), data_dir), purpose);
  check_call(chmod(path_.c_str(), 0660), purpose);  // Nobody can connect before the listen.
  check_call(listen(listener_.get(), 16), purpose);
}

ControlSocket::~ControlSocket() { unlink(path_.c_str()); }

void ControlSocket::answer_one(const Handler& handler) const {
  const OwnedDescriptor caller(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (caller.get() < 0) return;
  limit_waits(caller.get(), {.tv_sec = 0, .tv_usec = 500'000});
  std::array<char, 8192> bytes{};
  const ssize_t size = recv(caller.get(), bytes.data(), bytes.size(), 0);
  v1::ControlRequest request;
  if (size <= 0 || !request.ParseFromArray(bytes.data(), static_cast<int>(size))) return;
  v1::ControlResponse response;
  try {
    *response.mutable_status() = handler(request);
  } catch (const std::invalid_argument& refusal) {
    response.set_refusal(refusal.what());
  }
  const std::string answer = response.SerializeAsString();
  send(caller.get(), answer.data(), answer.size(), MSG_NOSIGNAL);
}

v1::ClientStatus ask_daemon(const std::filesystem::path& data_dir,
                            const v1::ControlRequest& request) {
  const OwnedDescriptor daemon(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  limit_waits(daemon.get(), {.tv_sec = 10, .tv_usec = 0});
  if (at_control_address(connect, daemon.get(), data_dir) != 0) {
    throw std::runtime_error(
        errno == EACCES
            ? fmt::format("only the user and group of the daemon in {} may talk to it",
                          data_dir.string())
            : fmt::format("no daemon is running in {}. Start one with `gpuclient --project NAME`, "
                          "or give its --data-dir",
                          data_dir.string()));
  }
  const std::string bytes = request.SerializeAsString();
  send(daemon.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  v1::ControlResponse response;
  const bool parsed = response.ParseFromFileDescriptor(daemon.get());
  if (!response.refusal().empty()) throw std::runtime_error(response.refusal());
  if (!parsed || !response.has_status()) {
    throw std::runtime_error(fmt::format("the daemon in {} did not answer", data_dir.string()));
  }
  return response.status();
}

v1::ClientStatus daemon_status(const std::filesystem::path& data_dir) {
  v1::ControlRequest request;
  request.set_command("status");
  return ask_daemon(data_dir, request);
}

}  // namespace chirpgrid
