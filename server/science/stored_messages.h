#pragma once

#include <stdexcept>
#include <string>

namespace chirpgrid::server {

// A v1::Unit or a v1::Result from the database.
template <class Message>
Message parse_stored(const std::string& bytes) {
  Message message;
  if (!message.ParseFromString(bytes)) {
    throw std::runtime_error("a stored unit or result is damaged: restore a backup");
  }
  return message;
}

}  // namespace chirpgrid::server
