#include "server/rpc/grpc_calls.h"

#include <grpcpp/impl/codegen/proto_utils.h>

#include "server/base/refusal.h"
#include "server/base/throttled_log.h"

namespace chirpgrid::server {
namespace {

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

}  // namespace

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

}  // namespace chirpgrid::server
