#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace chirpgrid::server {

// A request that the server will not carry out. The message is for whoever made it.
class Refusal : public std::runtime_error {
 public:
  enum class Kind : uint8_t {
    kInvalid,
    kNotFound,
    kUnauthenticated,
    kForbidden,
    kUnsupported,
    kTryLater,
    kDataLost,
  };

  Refusal(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace chirpgrid::server
