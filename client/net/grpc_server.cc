#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/impl/client_unary_call.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/security/tls_certificate_provider.h>
#include <grpcpp/security/tls_certificate_verifier.h>
#include <grpcpp/security/tls_credentials_options.h>

#include <atomic>
#include <mutex>

#include "client/net/ip_network.h"
#include "client/net/proxy.h"
#include "client/net/server.h"
#include "common/net/grpc_log.h"
#include "common/net/tls_identity.h"
#include "common/text.h"
#include "workunits/unit_limits.h"

namespace chirpgrid {
namespace {

// gRPC tells a caller no more than that a handshake failed, so the verifier leaves word of why.
using PinMismatch = std::shared_ptr<std::atomic<bool>>;

namespace tls = grpc::experimental;

class PinVerifier : public tls::ExternalCertificateVerifier {
 public:
  PinVerifier(std::string pin, PinMismatch mismatch)
      : pin_(std::move(pin)), mismatch_(std::move(mismatch)) {}

  bool Verify(tls::TlsCustomVerificationCheckRequest* request,
              std::function<void(grpc::Status)> /*later*/, grpc::Status* now) override {
    const grpc::string_ref pem = request->peer_cert();
    const bool matches = sha256_of_certificate({pem.data(), pem.size()}) == pin_;
    *mismatch_ = !matches;
    *now = matches ? grpc::Status::OK : grpc::Status(grpc::UNAUTHENTICATED, "wrong certificate");
    return true;
  }
  void Cancel(tls::TlsCustomVerificationCheckRequest* /*request*/) override {}

 private:
  std::string pin_;
  PinMismatch mismatch_;
};

// TLS that accepts one certificate, known by its hash, and needs no authority.
std::shared_ptr<grpc::ChannelCredentials> pinned_credentials(const std::string& certificate_sha256,
                                                             const PinMismatch& mismatch) {
  tls::TlsChannelCredentialsOptions options;
  // Debian 12's gRPC makes no handshake without a root certificate, even one that it never
  // consults, and a machine may have none.
  options.set_certificate_provider(
      std::make_shared<tls::StaticDataCertificateProvider>(make_identity_pem()));
  options.watch_root_certs();
  options.set_verify_server_certs(false);  // The pin stands in for an authority.
  options.set_check_call_host(false);
  options.set_certificate_verifier(
      tls::ExternalCertificateVerifier::Create<PinVerifier>(certificate_sha256, mismatch));
  return tls::TlsCredentials(options);
}

constexpr int kCallTimeoutS = 60;
constexpr int kTransferTimeoutS = 600;  // A usual unit over a line of 30 kbit/s.

// gRPC takes these two from the environment alone, so they are set before it starts.
void configure_grpc() {
  // Its own resolver knows only DNS and /etc/hosts, and so no name in .local.
  setenv("GRPC_DNS_RESOLVER", "native", 1);
  // This takes the place of no_proxy, which proxy_for has already applied.
  setenv("no_grpc_proxy", "none.invalid", 1);
  redirect_grpc_log();
}

// A peer is like "ipv4:192.0.2.1:50051" or "ipv6:%5B2001:db8::1%5D:50051".
std::string address_of_peer(const std::string& peer) {
  return first_match(peer, "^ipv4:([0-9.]+):") + first_match(peer, "^ipv6:%5B([0-9a-f:.]+)%");
}

grpc::ChannelArguments channel_arguments(const std::optional<Proxy>& proxy) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(static_cast<int>(kMaxUnitSampleBytes + 1024));
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, proxy ? 1 : 0);
  if (!proxy) return arguments;
  arguments.SetString(GRPC_ARG_HTTP_PROXY, "http://" + proxy->address);
  // In the address, a password with an @ would make gRPC bypass the proxy.
  if (!proxy->credentials.empty()) {
    arguments.SetString("grpc.http_connect_headers",
                        "Proxy-Authorization:Basic " + absl::Base64Escape(proxy->credentials));
  }
  return arguments;
}

ServerError::Kind error_kind(grpc::StatusCode code) {
  switch (code) {
    case grpc::UNAUTHENTICATED:
      return ServerError::Kind::kUnknownSecret;
    case grpc::PERMISSION_DENIED:
    case grpc::FAILED_PRECONDITION:
      return ServerError::Kind::kRefused;
    case grpc::INVALID_ARGUMENT:
    case grpc::NOT_FOUND:
    case grpc::DATA_LOSS:
      return ServerError::Kind::kBadRequest;
    default:
      return ServerError::Kind::kTryAgain;
  }
}

class GrpcServer : public Server {
 public:
  explicit GrpcServer(JoinAddress address)
      : address_(std::move(address)),
        proxy_(address_.is_loopback() ? std::nullopt : proxy_for(address_.host)) {}

  [[nodiscard]] bool is_local() const override { return local_; }

  v1::RegisterResponse call(const CallContext& c, const v1::RegisterRequest& request) override {
    return invoke<v1::RegisterResponse>("/chirpgrid.v1.Accounts/Register", c, request,
                                        kCallTimeoutS);
  }
  v1::ManageAccountResponse call(const CallContext& c,
                                 const v1::ManageAccountRequest& request) override {
    return invoke<v1::ManageAccountResponse>("/chirpgrid.v1.Accounts/ManageAccount", c, request,
                                             kCallTimeoutS);
  }
  v1::SyncResponse call(const CallContext& c, const v1::SyncRequest& request) override {
    return invoke<v1::SyncResponse>("/chirpgrid.v1.Work/Sync", c, request, kCallTimeoutS);
  }
  v1::GetSamplesResponse call(const CallContext& c, const v1::GetSamplesRequest& request) override {
    return invoke<v1::GetSamplesResponse>("/chirpgrid.v1.Work/GetSamples", c, request,
                                          kTransferTimeoutS * usual_units_in(c.sample_bytes));
  }
  v1::ReportResponse call(const CallContext& c, const v1::ReportRequest& request) override {
    return invoke<v1::ReportResponse>("/chirpgrid.v1.Work/Report", c, request, kTransferTimeoutS);
  }
  v1::GetLeaderboardResponse call(const CallContext& c,
                                  const v1::GetLeaderboardRequest& request) override {
    return invoke<v1::GetLeaderboardResponse>("/chirpgrid.v1.Stats/GetLeaderboard", c, request,
                                              kCallTimeoutS);
  }

 private:
  using Message = google::protobuf::MessageLite;

  template <class Response>
  Response invoke(const char* path, const CallContext& call, const Message& request,
                  int timeout_s) {
    grpc::ClientContext context;
    // The monotonic clock, so that setting the date ends no call.
    context.set_deadline(
        gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), gpr_time_from_seconds(timeout_s, GPR_TIMESPAN)));
    if (!call.secret.empty()) context.AddMetadata("authorization", "Bearer " + call.secret);
    const std::stop_callback cancel(call.stop, [&] { context.TryCancel(); });
    Response response;
    const grpc::Status status = grpc::internal::BlockingUnaryCall<Message, Message>(
        channel().get(), {path, grpc::internal::RpcMethod::NORMAL_RPC}, &context, request,
        &response);
    if (!status.ok()) fail(status);
    note_peer(context.peer());
    return response;
  }

  void note_peer(const std::string& peer) {
    const std::scoped_lock lock(mutex_);
    if (proxy_ || std::exchange(peer_, peer) == peer) return;
    local_ = is_local_address(address_of_peer(peer), attached_networks());
  }

  [[noreturn]] void fail(const grpc::Status& status) {
    const grpc::StatusCode code = status.error_code();
    if (code != grpc::UNAVAILABLE && code != grpc::DEADLINE_EXCEEDED) {
      throw ServerError(error_kind(code), "the server says: " + status.error_message());
    }
    // A kept channel would redial on a schedule of its own, and fail our next call unheard.
    const std::scoped_lock lock(mutex_);
    channel_.reset();
    if (*pin_mismatch_) {
      throw ServerError(ServerError::Kind::kRefused,
                        fmt::format("the certificate of {} is not the one in the join address. "
                                    "Ask its operator for the current address",
                                    address_.target()));
    }
    const bool unpinned_tls = address_.certificate_sha256.empty() && !address_.is_loopback();
    const bool handshake = status.error_message().find("andshake") != std::string::npos;
    const std::string way =
        proxy_ ? fmt::format(" through the proxy {} ({})", proxy_->address, proxy_->variable) : "";
    throw ServerError(
        ServerError::Kind::kTryAgain,
        fmt::format(
            "cannot reach {}{}: {}{}", address_.target(), way, status.error_message(),
            unpinned_tls && handshake ? " (does its join address end in #sha256=...?)" : ""));
  }

  std::shared_ptr<grpc::ChannelCredentials> credentials() {
    const std::string& pin = address_.certificate_sha256;
    if (!pin.empty()) return pinned_credentials(pin, pin_mismatch_);
    return address_.is_loopback() ? grpc::InsecureChannelCredentials() : grpc::SslCredentials({});
  }

  std::shared_ptr<grpc::Channel> channel() {
    const std::scoped_lock lock(mutex_);
    if (!channel_) {
      *pin_mismatch_ = false;
      channel_ = grpc::CreateCustomChannel("dns:///" + address_.target(), credentials(),
                                           channel_arguments(proxy_));
    }
    return channel_;
  }

  JoinAddress address_;
  std::optional<Proxy> proxy_;
  std::atomic<bool> local_ = address_.is_loopback();
  PinMismatch pin_mismatch_ = std::make_shared<std::atomic<bool>>(false);
  std::mutex mutex_;
  std::shared_ptr<grpc::Channel> channel_;
  std::string peer_;
};

}  // namespace

std::unique_ptr<Server> connect_to_server(const JoinAddress& address) {
  static std::once_flag configured;
  std::call_once(configured, configure_grpc);
  return std::make_unique<GrpcServer>(address);
}

}  // namespace chirpgrid
