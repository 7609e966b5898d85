#pragma once

#include <google/protobuf/message_lite.h>
#include <google/protobuf/stubs/common.h>
#include <grpc/support/log.h>
#include <grpcpp/version_info.h>
#include <spdlog/spdlog.h>

// From these versions on, each library writes to Abseil's log.
#define CHIRPGRID_GRPC_USES_ABSEIL_LOG (GRPC_CPP_VERSION_MAJOR > 1 || GRPC_CPP_VERSION_MINOR >= 65)
#define CHIRPGRID_PROTOBUF_USES_ABSEIL_LOG (GOOGLE_PROTOBUF_VERSION >= 4022000)

#if CHIRPGRID_GRPC_USES_ABSEIL_LOG || CHIRPGRID_PROTOBUF_USES_ABSEIL_LOG
#include <absl/log/globals.h>
#include <absl/log/initialize.h>
#include <absl/log/log_sink.h>
#include <absl/log/log_sink_registry.h>
#endif

namespace chirpgrid {

// Anybody on the network can make gRPC and protobuf complain, so this keeps their messages off
// standard error. Those of gRPC show at --log-level debug. Call it once.
inline void redirect_grpc_log() {
#if CHIRPGRID_GRPC_USES_ABSEIL_LOG || CHIRPGRID_PROTOBUF_USES_ABSEIL_LOG
  struct DebugSink : absl::LogSink {
    void Send(const absl::LogEntry& line) override {
      spdlog::debug("gRPC: {}", line.text_message());
    }
  };
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  absl::AddLogSink(new DebugSink);  // It is never freed, since gRPC's threads outlive main.
#endif
#if !CHIRPGRID_GRPC_USES_ABSEIL_LOG
  gpr_set_log_function([](gpr_log_func_args* line) { spdlog::debug("gRPC: {}", line->message); });
#endif
#if !CHIRPGRID_PROTOBUF_USES_ABSEIL_LOG
  google::protobuf::SetLogHandler(nullptr);
#endif
}

}  // namespace chirpgrid
