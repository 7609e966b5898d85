#include "gpu/worker/worker.h"

#include <fmt/ranges.h>
#include <poll.h>
#include <sys/socket.h>

#include <system_error>
#include <utility>

namespace chirpgrid {

WorkerProcess::WorkerProcess(const WorkerCommand& command) {
  std::vector<OwnedDescriptor> childs_ends;
  std::vector<int> inherited;
  for (int lane = 1; lane < command.lanes; ++lane) {
    auto [own_end, childs_end] = open_socket_pair("cannot start " + command.program.string());
    later_lanes_.push_back(std::move(own_end));
    inherited.push_back(childs_ends.emplace_back(std::move(childs_end)).get());
  }
  std::vector<std::string> variables = command.variables;
  variables.push_back(fmt::format("{}={}", kWorkerLanesVariable, fmt::join(inherited, " ")));
  process_.emplace(command.program, command.arguments, std::move(variables), inherited);
}

int WorkerProcess::socket(int lane) const {
  return lane == 0 ? process_->socket() : later_lanes_.at(lane - 1).get();
}

bool WorkerProcess::answers_within(std::chrono::milliseconds time) const {
  pollfd readable{.fd = socket(0), .events = POLLIN, .revents = 0};
  return poll(&readable, 1, static_cast<int>(time.count())) > 0;
}

template <class Exchange>
void Worker::converse(Exchange exchange) {
  try {
    if (failure_.empty()) return exchange();
  } catch (const ChannelError& error) {
    const std::string last_words = process_->last_error_line();
    failure_ = fmt::format("the GPU worker {}{}{}", error.what(), last_words.empty() ? "" : ": ",
                           last_words);
  }
  throw DeviceError(failure_);
}

v1::WorkerReply Worker::receive(v1::WorkerReply::ReplyCase expected, const Channel& channel) {
  v1::WorkerReply reply;
  converse([&] {
    channel.receive(reply);
    if (reply.reply_case() != expected) throw ChannelError("answered out of turn");
  });
  return reply;
}

Worker::Worker(const WorkerCommand& command) try
    : process_(command.started ? command.started : std::make_shared<WorkerProcess>(command)),
      socket_(process_->socket(0)),
      timeout_(command.timeout),
      channel_(socket_, timeout_) {
  process_->greeting_ = receive(v1::WorkerReply::kReady, channel_).ready();
  if (process_->greeting_.protocol_version() != kWorkerProtocolVersion) {
    throw DeviceError(command.program.string() + " belongs to another version of this program");
  }
} catch (const std::system_error& error) {
  throw DeviceError(error.what());
}

Worker::Worker(const Worker& first, int lane)
    : process_(first.process_),
      socket_(process_->socket(lane)),
      timeout_(first.timeout_),
      channel_(socket_, timeout_) {}

void Worker::load(std::string_view analysis, const v1::Unit& settings, size_t samples_size_bytes) {
  discard();
  v1::WorkerRequest request;
  request.mutable_load()->set_analysis(std::string(analysis));
  *request.mutable_load()->mutable_unit() = settings;
  request.mutable_load()->set_samples_size_bytes(samples_size_bytes);
  converse([&] { channel_.send(request); });
}

void Worker::send_samples(std::span<const std::byte> piece) {
  converse([&] { channel_.send_bytes(piece); });
}

void Worker::submit(std::string request) {
  v1::WorkerRequest message;
  message.set_screen(std::move(request));
  converse([&] { channel_.send(message); });
  ++uncollected_;
}

std::string Worker::collect() {
  --uncollected_;
  return std::move(*receive(v1::WorkerReply::kScreening, channel_).mutable_screening());
}

void Worker::discard() noexcept {
  try {
    while (uncollected_ > 0) collect();
  } catch (const std::exception&) {
    uncollected_ = 0;  // The next call reports the failure.
  }
}

Measurements Worker::measure() {
  discard();
  v1::WorkerRequest request;
  request.mutable_measure();
  converse([&] { channel_.send(request); });
  // It repeats the whole search, which on a small card takes longer than any one answer.
  const v1::WorkerReply::Measurements reply =
      receive(v1::WorkerReply::kMeasurements, {socket_, std::nullopt}).measurements();
  Measurements measurements{reply.baseline_name(),
                            reply.baseline_seconds(),
                            {},
                            reply.device_memory_bytes(),
                            reply.longest_launch_seconds()};
  for (const auto& stage : reply.stages()) {
    measurements.stages.push_back({stage.name(), stage.seconds()});
  }
  return measurements;
}

void Worker::interrupt() const noexcept { shutdown(socket_, SHUT_RDWR); }

}  // namespace chirpgrid
