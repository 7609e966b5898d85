#include "server/rpc/rpc_server.h"

#include <absl/synchronization/mutex.h>
#include <google/protobuf/descriptor.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>

#include "chirpgrid/v1/service.grpc.pb.h"
#include "common/net/grpc_log.h"
#include "server/base/request_limits.h"
#include "server/rpc/acceptor.h"
#include "server/rpc/grpc_calls.h"

namespace chirpgrid::server {
namespace {

constexpr std::chrono::seconds kCallDrainTime{3};
constexpr size_t kTransportMemoryBytes = size_t{256} << 20;
constexpr int kReflectionThreads = 16;
constexpr int kCallsPerConnection = 100;

using Methods = std::vector<std::pair<std::string, Method>>;

// A generated service whose methods go to the handlers, as grpc_calls.h describes.
template <class Generated>
class RawService final : public Generated::Service {
 public:
  RawService(Handlers& handlers, const Methods& methods, const Methods& uploads = {}) {
    using grpc::ByteBuffer;
    for (const auto& [name, method] : methods) {
      this->MarkMethodRawCallback(index_of(name),
                                  new grpc::internal::CallbackUnaryHandler<ByteBuffer, ByteBuffer>(
                                      std::bind_front(start_call, std::ref(handlers), method)));
    }
    for (const auto& [name, method] : uploads) {
      this->MarkMethodStreamed(index_of(name), nullptr);
      this->MarkMethodRawCallback(index_of(name),
                                  new grpc::internal::CallbackBidiHandler<ByteBuffer, ByteBuffer>(
                                      std::bind_front(start_upload, std::ref(handlers), method)));
    }
  }

 private:
  static int index_of(const std::string& method) {
    return google::protobuf::DescriptorPool::generated_pool()
        ->FindServiceByName(Generated::service_full_name())
        ->FindMethodByName(method)
        ->index();
  }
};

std::vector<std::unique_ptr<grpc::Service>> make_services(Handlers& handlers) {
  std::vector<std::unique_ptr<grpc::Service>> services;
  services.push_back(std::make_unique<RawService<v1::Accounts>>(
      handlers, Methods{{"Register", &Handlers::register_host},
                        {"ManageAccount", &Handlers::manage_account}}));
  services.push_back(std::make_unique<RawService<v1::Work>>(
      handlers, Methods{{"Sync", &Handlers::sync}, {"GetSamples", &Handlers::get_samples}},
      Methods{{"Report", &Handlers::report}}));
  services.push_back(std::make_unique<RawService<v1::Stats>>(
      handlers, Methods{{"GetStatus", &Handlers::get_status},
                        {"GetLeaderboard", &Handlers::get_leaderboard},
                        {"GetHistory", &Handlers::get_history}}));
  return services;
}

void set_transport_limits(grpc::ServerBuilder& builder) {
  grpc::ResourceQuota quota;
  builder.SetResourceQuota(quota.Resize(kTransportMemoryBytes).SetMaxThreads(kReflectionThreads));
  builder.SetMaxReceiveMessageSize(kMaxReportBytes);
  // gRPC inflates a message before it measures it.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  // With probing, a fast sender would get a flow-control window of megabytes before it is known.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kCallsPerConnection);
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 20'000);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, 30'000);
  // Ends calls that trickle in for ever.
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS, 1'800'000);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_GRACE_MS, 600'000);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
}

}  // namespace

struct RpcServer::Parts {
  std::vector<std::unique_ptr<grpc::Service>> services;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> plain_port;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> tls_port;
  std::unique_ptr<grpc::Server> server;
  std::optional<Acceptor> acceptor;
};

RpcServer::RpcServer(std::vector<Socket> sockets, const TlsIdentity& identity,
                     const RateLimits& limits, Handlers& handlers)
    : parts_(std::make_unique<Parts>()) {
  redirect_grpc_log();
  // Debian's Abseil leaves this debugging aid on, and gRPC pays for it with every lock.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  set_transport_limits(builder);
  parts_->services = make_services(handlers);
  for (const auto& service : parts_->services) builder.RegisterService(service.get());

  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({identity.key_pem, identity.certificate_pem});
  constexpr auto kFromDescriptor =
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD;
  parts_->plain_port = builder.experimental().AddExternalConnectionAcceptor(
      kFromDescriptor, grpc::InsecureServerCredentials());
  parts_->tls_port = builder.experimental().AddExternalConnectionAcceptor(
      kFromDescriptor, grpc::SslServerCredentials(tls));
  parts_->server = builder.BuildAndStart();
  if (!parts_->server) throw std::runtime_error("gRPC cannot start: --log-level debug shows why");
  for (const char* name : {v1::Accounts::service_full_name(), v1::Work::service_full_name(),
                           v1::Stats::service_full_name()}) {
    parts_->server->GetHealthCheckService()->SetServingStatus(name, true);
  }

  const auto admit = [parts = parts_.get(), &handlers, listener = sockets.at(0).get()](
                         int socket, bool secure) {
    handlers.anonymous_traffic().watch(socket);
    grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
    connection.listener_fd = listener;  // Current gRPC ignores a connection that names none.
    connection.fd = socket;
    (secure ? parts->tls_port : parts->plain_port)->HandleNewConnection(&connection);
  };
  parts_->acceptor.emplace(std::move(sockets), limits, admit);
}

RpcServer::~RpcServer() {
  parts_->acceptor.reset();
  parts_->server->GetHealthCheckService()->Shutdown();
  parts_->server->Shutdown(std::chrono::system_clock::now() + kCallDrainTime);
}

}  // namespace chirpgrid::server
