#include "server/rpc/rpc_server.h"

#include <absl/synchronization/mutex.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/impl/codegen/server_callback_handlers.h>
#include <grpcpp/impl/service_type.h>

#include "common/net/grpc_log.h"
#include "server/base/refusal.h"
#include "server/base/request_limits.h"
#include "server/base/throttled_log.h"
#include "server/rpc/acceptor.h"

namespace chirpgrid::server {
namespace {

constexpr std::chrono::seconds kCallDrainTime{3};
constexpr size_t kTransportMemoryBytes = size_t{256} << 20;
constexpr int kReflectionThreads = 16;
constexpr int kCallsPerConnection = 100;

using Method = void (Handlers::*)(const Handlers::CallPointer&);
using MessageTraits = grpc::SerializationTraits<google::protobuf::MessageLite>;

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

class GrpcCall : public Call {
 public:
  explicit GrpcCall(const grpc::CallbackServerContext& context) {
    peer = peer_of(context.peer());
    constexpr std::string_view kScheme = "Bearer ";
    const auto header = context.client_metadata().find("authorization");
    if (header == context.client_metadata().end()) return;
    const std::string_view value(header->second.data(), header->second.size());
    if (value.starts_with(kScheme)) secret = value.substr(kScheme.size());
  }

  void take_request(const grpc::ByteBuffer& request) {
    request_ = request;
    request_bytes = request.Length();
  }

  bool parse(google::protobuf::MessageLite& request) override {
    return MessageTraits::Deserialize(&request_, &request).ok();
  }

 private:
  grpc::ByteBuffer request_;
};

grpc::Status serialise(const google::protobuf::MessageLite& response, grpc::ByteBuffer& bytes) {
  bool owns_buffer = false;
  return MessageTraits::Serialize(response, &bytes, &owns_buffer);
}

void run_or_fail(Call& call, const std::function<void()>& step) {
  try {
    step();
  } catch (const std::exception&) {
    call.fail(std::current_exception());
  }
}

class UnaryCall final : public GrpcCall {
 public:
  UnaryCall(grpc::CallbackServerContext& context, grpc::ByteBuffer& response)
      : GrpcCall(context), reactor_(context.DefaultReactor()), response_(response) {}

  void reply(const google::protobuf::MessageLite& response) override {
    reactor_->Finish(serialise(response, response_));
  }
  void fail(const std::exception_ptr& failure) override { reactor_->Finish(status_of(failure)); }

  [[nodiscard]] grpc::ServerUnaryReactor* reactor() const { return reactor_; }

 private:
  grpc::ServerUnaryReactor* reactor_;
  grpc::ByteBuffer& response_;
};

// For a method whose requests may be large. It is served as a stream of one message each way, which
// looks the same on the wire but begins with the headers. So the request is read only once the
// caller has shown a good host token, and until then flow control holds it to 64 KiB.
class UploadCall final : public GrpcCall,
                         public grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer> {
 public:
  UploadCall(Handlers& handlers, Method method, const grpc::CallbackServerContext& context)
      : GrpcCall(context), handlers_(handlers), method_(method) {}

  // The call keeps itself alive until gRPC is done with it.
  void begin(const std::shared_ptr<UploadCall>& self) {
    self_ = self;
    run_or_fail(*this, [&] { handlers_.check_token_first(self, [this] { StartRead(&bytes_); }); });
  }

  void reply(const google::protobuf::MessageLite& response) override {
    const grpc::Status status = serialise(response, bytes_);
    status.ok() ? StartWriteAndFinish(&bytes_, {}, status) : Finish(status);
  }
  void fail(const std::exception_ptr& failure) override { Finish(status_of(failure)); }

 private:
  void OnReadDone(bool ok) override {
    if (!ok) return Finish({grpc::CANCELLED, "no whole request came"});
    take_request(bytes_);
    bytes_.Clear();
    const std::shared_ptr<UploadCall> self = self_;
    run_or_fail(*this, [&] { (handlers_.*method_)(self); });
  }
  void OnDone() override { const std::shared_ptr<UploadCall> last = std::move(self_); }

  Handlers& handlers_;
  Method method_;
  grpc::ByteBuffer bytes_;  // The request's, and then the response's.
  std::shared_ptr<UploadCall> self_;
};

// gRPC has read the whole request by now.
grpc::ServerUnaryReactor* start_call(Handlers& handlers, Method method,
                                     grpc::CallbackServerContext* context,
                                     const grpc::ByteBuffer* request, grpc::ByteBuffer* response) {
  const auto call = std::make_shared<UnaryCall>(*context, *response);
  call->take_request(*request);
  run_or_fail(*call, [&] { (handlers.*method)(call); });
  return call->reactor();
}

grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>* start_upload(
    Handlers& handlers, Method method, grpc::CallbackServerContext* context) {
  const auto call = std::make_shared<UploadCall>(handlers, method, *context);
  call->begin(call);
  return call.get();
}

// The methods of service.proto, which go to the handlers. Requests are taken as bytes, so that they
// are weighed before they are parsed, and by callback, so that a slow client holds no thread.
class RawService final : public grpc::Service {
 public:
  explicit RawService(Handlers& handlers) {
    const auto add_call = [&](const char* path, Method method) {
      add(path, RpcMethod::NORMAL_RPC,
          new grpc::internal::CallbackUnaryHandler<Bytes, Bytes>(
              std::bind_front(start_call, std::ref(handlers), method)));
    };
    add_call("/chirpgrid.v1.Accounts/Register", &Handlers::register_host);
    add_call("/chirpgrid.v1.Accounts/ManageAccount", &Handlers::manage_account);
    add_call("/chirpgrid.v1.Work/Sync", &Handlers::sync);
    add_call("/chirpgrid.v1.Work/GetSamples", &Handlers::get_samples);
    add_call("/chirpgrid.v1.Stats/GetStatus", &Handlers::get_status);
    add_call("/chirpgrid.v1.Stats/GetLeaderboard", &Handlers::get_leaderboard);
    add_call("/chirpgrid.v1.Stats/GetHistory", &Handlers::get_history);
    add("/chirpgrid.v1.Work/Report", RpcMethod::BIDI_STREAMING,
        new grpc::internal::CallbackBidiHandler<Bytes, Bytes>(
            std::bind_front(start_upload, std::ref(handlers), &Handlers::report)));
  }

 private:
  using Bytes = grpc::ByteBuffer;
  using RpcMethod = grpc::internal::RpcMethod;

  // gRPC owns the method and its handler from here on.
  void add(const char* path, RpcMethod::RpcType type, grpc::internal::MethodHandler* handler) {
    AddMethod(new grpc::internal::RpcServiceMethod(path, type, nullptr));
    MarkMethodRawCallback(method_count_++, handler);
  }

  int method_count_ = 0;
};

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
  std::unique_ptr<grpc::Service> service;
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
  parts_->service = std::make_unique<RawService>(handlers);
  builder.RegisterService(parts_->service.get());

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
  for (const char* name : {"chirpgrid.v1.Accounts", "chirpgrid.v1.Work", "chirpgrid.v1.Stats"}) {
    parts_->server->GetHealthCheckService()->SetServingStatus(name, true);
  }

  const auto admit = [parts = parts_.get(), listener = sockets.at(0).get()](int socket,
                                                                            bool secure) {
    grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
    connection.listener_fd = listener;  // Current gRPC ignores a connection that names none.
    connection.fd = socket;
    (secure ? parts->tls_port : parts->plain_port)->HandleNewConnection(&connection);
  };
  parts_->acceptor.emplace(std::move(sockets), limits, handlers.connections(), admit);
}

RpcServer::~RpcServer() {
  parts_->acceptor.reset();
  parts_->server->GetHealthCheckService()->Shutdown();
  parts_->server->Shutdown(std::chrono::system_clock::now() + kCallDrainTime);
}

}  // namespace chirpgrid::server
