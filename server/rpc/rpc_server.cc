#include "server/rpc/rpc_server.h"

#include <absl/synchronization/mutex.h>
#include <google/protobuf/descriptor.h>
#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <spdlog/spdlog.h>

#include "chirpgrid/v1/service.grpc.pb.h"
#include "server/refusal.h"
#include "server/request_limits.h"
#include "server/rpc/doorman.h"
#include "server/throttled_log.h"

namespace chirpgrid::server {
namespace {

using MessageTraits = grpc::SerializationTraits<google::protobuf::MessageLite>;

constexpr std::chrono::seconds kCallDrainTime{3};
constexpr size_t kTransportMemoryBytes = size_t{256} << 20;
constexpr int kReflectionThreads = 16;
constexpr int kCallsPerConnection = 100;

grpc::StatusCode status_code_of(Refusal::Kind kind) {
  switch (kind) {
    case Refusal::Kind::kInvalid:
      return grpc::INVALID_ARGUMENT;
    case Refusal::Kind::kNotFound:
      return grpc::NOT_FOUND;
    case Refusal::Kind::kUnauthenticated:
      return grpc::UNAUTHENTICATED;
    case Refusal::Kind::kForbidden:
      return grpc::PERMISSION_DENIED;
    case Refusal::Kind::kUnsupported:
      return grpc::FAILED_PRECONDITION;
    case Refusal::Kind::kDataLost:
      return grpc::DATA_LOSS;
    case Refusal::Kind::kTryLater:
      break;
  }
  return grpc::RESOURCE_EXHAUSTED;
}

grpc::Status status_of(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const Refusal& refusal) {
    if (refusal.kind() == Refusal::Kind::kDataLost) log_recurring_error(refusal.what());
    return {status_code_of(refusal.kind()), refusal.what()};
  } catch (const std::exception& error) {
    log_recurring_error(error.what());  // It may name paths, so the caller does not get it.
    return {grpc::UNAVAILABLE, "the server has trouble with its storage: try again later"};
  }
}

class GrpcCall final : public Call {
 public:
  GrpcCall(grpc::CallbackServerContext& context, const grpc::ByteBuffer& request,
           grpc::ByteBuffer& response)
      : reactor_(context.DefaultReactor()), request_(request), response_(response) {
    peer = peer_of(context.peer());
    request_bytes = request.Length();
    constexpr std::string_view kScheme = "Bearer ";
    const auto header = context.client_metadata().find("authorization");
    if (header == context.client_metadata().end()) return;
    const std::string_view value(header->second.data(), header->second.size());
    if (value.starts_with(kScheme)) secret = value.substr(kScheme.size());
  }

  bool parse(google::protobuf::MessageLite& request) override {
    return MessageTraits::Deserialize(&request_, &request).ok();
  }
  void reply(const google::protobuf::MessageLite& response) override {
    bool owns_buffer = false;
    reactor_->Finish(MessageTraits::Serialize(response, &response_, &owns_buffer));
  }
  void fail(const std::exception_ptr& failure) override { reactor_->Finish(status_of(failure)); }

  [[nodiscard]] grpc::ServerUnaryReactor* reactor() const { return reactor_; }

 private:
  grpc::ServerUnaryReactor* reactor_;
  grpc::ByteBuffer request_;
  grpc::ByteBuffer& response_;
};

using Method = void (Handlers::*)(const Handlers::CallPointer&);
using Methods = std::vector<std::pair<std::string, Method>>;

grpc::ServerUnaryReactor* start_call(Handlers& handlers, Method method,
                                     grpc::CallbackServerContext* context,
                                     const grpc::ByteBuffer* request, grpc::ByteBuffer* response) {
  const auto call = std::make_shared<GrpcCall>(*context, *request, *response);
  try {
    (handlers.*method)(call);
  } catch (const std::exception&) {
    call->fail(std::current_exception());
  }
  return call->reactor();
}

// Takes a generated service's methods as bytes, so that a request is weighed before it is parsed,
// and by callback, so that a slow client holds no thread.
template <class Generated>
class RawService final : public Generated::Service {
 public:
  RawService(Handlers& handlers, const Methods& methods) {
    const auto* service = google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(
        Generated::service_full_name());
    for (const auto& [name, method] : methods) {
      this->MarkMethodRawCallback(
          service->FindMethodByName(name)->index(),
          new grpc::internal::CallbackUnaryHandler<grpc::ByteBuffer, grpc::ByteBuffer>(
              std::bind_front(start_call, std::ref(handlers), method)));
    }
  }
};

std::vector<std::unique_ptr<grpc::Service>> make_services(Handlers& handlers) {
  std::vector<std::unique_ptr<grpc::Service>> services;
  services.push_back(std::make_unique<RawService<v1::Accounts>>(
      handlers, Methods{{"Register", &Handlers::register_host},
                        {"ManageAccount", &Handlers::manage_account}}));
  services.push_back(std::make_unique<RawService<v1::Work>>(
      handlers, Methods{{"Sync", &Handlers::sync},
                        {"GetSamples", &Handlers::get_samples},
                        {"Report", &Handlers::report}}));
  services.push_back(std::make_unique<RawService<v1::Stats>>(
      handlers, Methods{{"GetStatus", &Handlers::get_status},
                        {"GetLeaderboard", &Handlers::get_leaderboard},
                        {"GetHistory", &Handlers::get_history}}));
  return services;
}

// Anybody on the network can make these libraries complain.
void quieten_libraries() {
  gpr_set_log_function([](gpr_log_func_args* line) { spdlog::debug("gRPC: {}", line->message); });
  google::protobuf::SetLogHandler(nullptr);
}

void set_transport_limits(grpc::ServerBuilder& builder) {
  grpc::ResourceQuota quota;
  builder.SetResourceQuota(quota.Resize(kTransportMemoryBytes).SetMaxThreads(kReflectionThreads));
  builder.SetMaxReceiveMessageSize(kMaxReportBytes);
  // gRPC inflates a message before it measures it.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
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
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> plain_door;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> tls_door;
  std::unique_ptr<grpc::Server> server;
  std::optional<Doorman> doorman;
};

RpcServer::RpcServer(std::vector<Socket> sockets, const TlsIdentity& identity,
                     const RateLimits& limits, Handlers& handlers)
    : parts_(std::make_unique<Parts>()) {
  quieten_libraries();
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
  parts_->plain_door = builder.experimental().AddExternalConnectionAcceptor(
      kFromDescriptor, grpc::InsecureServerCredentials());
  parts_->tls_door = builder.experimental().AddExternalConnectionAcceptor(
      kFromDescriptor, grpc::SslServerCredentials(tls));
  parts_->server = builder.BuildAndStart();
  if (!parts_->server) throw std::runtime_error("gRPC cannot start: --log-level debug shows why");
  for (const char* name : {v1::Accounts::service_full_name(), v1::Work::service_full_name(),
                           v1::Stats::service_full_name()}) {
    parts_->server->GetHealthCheckService()->SetServingStatus(name, true);
  }

  parts_->doorman.emplace(
      std::move(sockets), limits, [parts = parts_.get()](int socket, bool secure) {
        grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
        connection.fd = socket;
        (secure ? parts->tls_door : parts->plain_door)->HandleNewConnection(&connection);
      });
}

RpcServer::~RpcServer() {
  parts_->doorman.reset();
  parts_->server->GetHealthCheckService()->Shutdown();
  parts_->server->Shutdown(std::chrono::system_clock::now() + kCallDrainTime);
}

}  // namespace chirpgrid::server
