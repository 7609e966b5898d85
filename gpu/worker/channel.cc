#include "gpu/worker/channel.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdint>
#include <string>

namespace chirpgrid {
namespace {

constexpr uint32_t kMaxMessageBytes = 64U << 20;

// How many bytes a send or recv moved; 0 if it should be tried again.
size_t bytes_moved(ssize_t outcome) {
  if (outcome > 0) return outcome;
  if (outcome < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
  throw ChannelError("ended");
}

}  // namespace

void Channel::wait_for(short event) const {  // NOLINT(google-runtime-int)
  // Counting short waits, rather than reading a clock, forgives a stopped or frozen process group.
  constexpr std::chrono::milliseconds kStep(100);
  pollfd waiting{.fd = socket_, .events = event, .revents = 0};
  for (std::chrono::milliseconds waited(0); !timeout_ || waited < *timeout_; waited += kStep) {
    if (poll(&waiting, 1, timeout_ ? static_cast<int>(kStep.count()) : -1) > 0) return;
  }
  throw ChannelError(
      fmt::format("did not answer for {:g} s", std::chrono::duration<double>(*timeout_).count()));
}

void Channel::send_bytes(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const size_t sent =
        bytes_moved(::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT));
    if (sent == 0) wait_for(POLLOUT);
    bytes = bytes.subspan(sent);
  }
}

void Channel::receive_bytes(std::span<std::byte> bytes) const {
  // Without a timeout, one call can wait for them all.
  const int flags = timeout_ ? MSG_DONTWAIT : MSG_WAITALL;
  while (!bytes.empty()) {
    const size_t received = bytes_moved(recv(socket_, bytes.data(), bytes.size(), flags));
    if (received == 0) wait_for(POLLIN);
    bytes = bytes.subspan(received);
  }
}

void Channel::send(const google::protobuf::MessageLite& message) const {
  const auto size = static_cast<uint32_t>(message.ByteSizeLong());
  std::string frame(reinterpret_cast<const char*>(&size), sizeof size);
  message.AppendToString(&frame);
  send_bytes(std::as_bytes(std::span(frame)));
}

void Channel::receive(google::protobuf::MessageLite& message) const {
  uint32_t size = 0;
  receive_bytes(std::as_writable_bytes(std::span(&size, 1)));
  if (size > kMaxMessageBytes) throw ChannelError("sent something that is no message");
  std::string frame(size, '\0');
  receive_bytes(std::as_writable_bytes(std::span(frame)));
  if (!message.ParseFromString(frame)) throw ChannelError("sent something that is no message");
}

}  // namespace chirpgrid
