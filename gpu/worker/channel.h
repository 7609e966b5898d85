#pragma once

#include <google/protobuf/message_lite.h>

#include <chrono>
#include <cstddef>
#include <optional>
#include <span>
#include <stdexcept>

namespace chirpgrid {

inline constexpr unsigned kWorkerProtocolVersion = 2;

// It lists the descriptors of a worker's lanes after the first, which is its standard input.
inline constexpr const char* kWorkerLanesVariable = "CHIRPGRID_WORKER_LANES";

// The other side has gone, is silent, or sent something that is no message.
class ChannelError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Messages over a socket that somebody else owns, each behind its size as a native uint32. Every
// method throws ChannelError.
class Channel {
 public:
  // With a timeout, no wait for the other side is longer. Time in which the machine sleeps does
  // not count.
  Channel(int socket, std::optional<std::chrono::milliseconds> timeout)
      : socket_(socket), timeout_(timeout) {}

  void send(const google::protobuf::MessageLite& message) const;
  void receive(google::protobuf::MessageLite& message) const;
  void send_bytes(std::span<const std::byte> bytes) const;
  void receive_bytes(std::span<std::byte> bytes) const;

 private:
  void wait_for(short event) const;  // NOLINT(google-runtime-int): poll's type

  int socket_;
  std::optional<std::chrono::milliseconds> timeout_;
};

}  // namespace chirpgrid
