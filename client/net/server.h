// gpuserver, as a client sees it.

#pragma once

#include <memory>
#include <stdexcept>
#include <stop_token>
#include <string>

#include "chirpgrid/v1/accounts.pb.h"
#include "chirpgrid/v1/stats.pb.h"
#include "chirpgrid/v1/work.pb.h"
#include "client/net/ip_network.h"
#include "common/text.h"

namespace chirpgrid {

// HOST:PORT or HOST:PORT#sha256=HEX, as service.proto defines them.
struct JoinAddress {
  // Throws std::invalid_argument.
  explicit JoinAddress(const std::string& text) {
    const std::string lower = fold_case(trimmed(text));
    host = first_match(lower, "^([a-z0-9._-]+|\\[[0-9a-f:.]+]):");
    port = first_match(lower, ":([0-9]{1,5})(#|$)");
    certificate_sha256 = first_match(lower, "#sha256=([0-9a-f]{64})$");
    const int port_number = leading_number(port);
    if (host.empty() || port_number < 1 || port_number > 65535 || lower != this->text()) {
      throw std::invalid_argument(
          '"' + text + "\" is not HOST:PORT, nor HOST:PORT#sha256= and 64 hexadecimal digits");
    }
  }

  [[nodiscard]] bool is_loopback() const {
    const auto address = IpNetwork::parse(host);
    const auto ipv4_loopback = IpNetwork::parse("127.0.0.0/8");
    return host == "localhost" || host == "[::1]" ||
           (!host.starts_with('[') && address && ipv4_loopback &&
            ipv4_loopback->contains(*address));
  }

  [[nodiscard]] std::string target() const { return host + ':' + port; }
  [[nodiscard]] std::string text() const {
    return certificate_sha256.empty() ? target() : target() + "#sha256=" + certificate_sha256;
  }

  // Whether what one of them was told in secret may be told to the other.
  [[nodiscard]] bool is_same_server(const JoinAddress& other) const {
    if (!certificate_sha256.empty() && !other.certificate_sha256.empty()) {
      return certificate_sha256 == other.certificate_sha256;
    }
    return host == other.host || (is_loopback() && other.is_loopback());
  }

  std::string host;
  std::string port;
  std::string certificate_sha256;  // Empty if it is not pinned.
};

class ServerError : public std::runtime_error {
 public:
  enum class Kind {
    kTryAgain,
    kUnknownSecret,
    kRefused,     // This client or this server is not acceptable to the other.
    kBadRequest,  // Repeating this very request cannot help.
  };

  ServerError(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  [[nodiscard]] Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

struct CallContext {
  std::string secret;  // A host token or an account key.
  std::stop_token stop;
  uint64_t sample_bytes = 0;  // That a download is to bring.
};

// Any thread may call. Every call throws ServerError.
class Server {
 public:
  Server() = default;
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  virtual ~Server() = default;

  // Whether calls reach it without crossing the internet, by the last one that was answered.
  [[nodiscard]] virtual bool is_local() const = 0;

  virtual v1::RegisterResponse call(const CallContext&, const v1::RegisterRequest&) = 0;
  virtual v1::ManageAccountResponse call(const CallContext&, const v1::ManageAccountRequest&) = 0;
  virtual v1::SyncResponse call(const CallContext&, const v1::SyncRequest&) = 0;
  virtual v1::GetSamplesResponse call(const CallContext&, const v1::GetSamplesRequest&) = 0;
  virtual v1::ReportResponse call(const CallContext&, const v1::ReportRequest&) = 0;
  virtual v1::GetLeaderboardResponse call(const CallContext&, const v1::GetLeaderboardRequest&) = 0;
};

// It connects at the first call. Make the first one before any other thread, since that sets
// variables. Throws std::runtime_error if the environment names a proxy that cannot be used.
std::unique_ptr<Server> connect_to_server(const JoinAddress& address);

}  // namespace chirpgrid
