#include "gpu/worker/worker_engine.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>
#include <complex>
#include <system_error>

#include "chirpgrid/v1/worker.pb.h"
#include "gpu/worker/channel.h"
#include "gpu/worker/process.h"
#include "workunits/seti/exact/prepared_unit.h"

namespace chirpgrid {
namespace {

class WorkerEngine : public Engine {
 public:
  explicit WorkerEngine(const WorkerCommand& command)
      : process_(command.program, command.arguments, command.variables),
        channel_(process_.socket(), command.timeout) {
    const uint32_t version = receive(v1::WorkerReply::kReady).ready().protocol_version();
    if (version != kWorkerProtocolVersion) {
      fail(fmt::format("{} belongs to another version of this program", command.program.string()));
    }
  }

  void load(const PreparedUnit& unit) override {
    discard();
    v1::WorkerRequest request;
    *request.mutable_load()->mutable_unit() = unit.settings;
    send([&] {
      channel_.send(request);
      constexpr size_t kPiece = 8192;
      std::vector<std::complex<float>> rounded;
      for (size_t first = 0; first < unit.samples.size(); first += kPiece) {
        const auto piece = std::span(unit.samples).subspan(first);
        rounded.resize(std::min(kPiece, piece.size()));
        for (size_t i = 0; i < rounded.size(); ++i) rounded[i] = piece[i];
        channel_.send_bytes(std::as_bytes(std::span(rounded)));
      }
    });
  }

  void submit(PairRange range, const BestSoFar& best) override {
    v1::WorkerRequest request;
    v1::WorkerRequest::Screen& screen = *request.mutable_screen();
    screen.set_first_pair(range.first);
    screen.set_end_pair(range.end);
    screen.set_best_spike(best.spike);
    screen.set_best_autocorrelation(best.autocorrelation);
    screen.set_best_gaussian(best.gaussian);
    screen.set_best_pulse(best.pulse);
    screen.set_gaussian_fitted(best.gaussian_fitted);
    screen.set_gaussian_reported(best.gaussian_reported);
    send([&] { channel_.send(request); });
    ++uncollected_;
  }

  Screening collect() override {
    --uncollected_;
    const v1::WorkerReply reply = receive(v1::WorkerReply::kScreening);
    const std::string& nominations = reply.screening().nominations();
    Screening screening;
    screening.nominations.resize(nominations.size() / sizeof(Nomination));
    std::ranges::copy(std::as_bytes(std::span(nominations))
                          .first(screening.nominations.size() * sizeof(Nomination)),
                      std::as_writable_bytes(std::span(screening.nominations)).begin());
    screening.trace.assign(reply.screening().trace().begin(), reply.screening().trace().end());
    screening.buffer_full = reply.screening().buffer_full();
    return screening;
  }

  void discard() noexcept override {
    try {
      while (uncollected_ > 0) collect();
    } catch (const std::exception&) {
      uncollected_ = 0;  // The next call reports the failure.
    }
  }

  void interrupt() noexcept override { shutdown(process_.socket(), SHUT_RDWR); }

  [[nodiscard]] std::chrono::duration<double> preferred_range_time() const override {
    return std::chrono::milliseconds(100);
  }

  Measurements measure() override {
    discard();
    v1::WorkerRequest request;
    request.mutable_measure();
    send([&] { channel_.send(request); });
    // It repeats the whole search, which on a small card takes longer than any one answer.
    const v1::WorkerReply reply =
        receive(v1::WorkerReply::kMeasurements, Channel(process_.socket(), std::nullopt));
    Measurements measurements;
    measurements.baseline_name = "cuFFT alone";
    measurements.baseline_seconds = reply.measurements().baseline_seconds();
    measurements.device_memory_bytes = reply.measurements().device_memory_bytes();
    measurements.longest_launch_seconds = reply.measurements().longest_launch_seconds();
    for (const auto& stage : reply.measurements().stages()) {
      measurements.stages.push_back({stage.name(), stage.seconds()});
    }
    return measurements;
  }

 private:
  [[noreturn]] void fail(const std::string& reason) {
    failure_ = reason;
    throw DeviceError(reason);
  }

  [[noreturn]] void fail(const ChannelError& error) {
    const std::string last_words = process_.last_error_line();
    fail(fmt::format("the GPU worker {}{}{}", error.what(), last_words.empty() ? "" : ": ",
                     last_words));
  }

  template <class Write>
  void send(Write write) {
    if (!failure_.empty()) throw DeviceError(failure_);
    try {
      write();
    } catch (const ChannelError& error) {
      fail(error);
    }
  }

  v1::WorkerReply receive(v1::WorkerReply::ReplyCase expected) {
    return receive(expected, channel_);
  }

  v1::WorkerReply receive(v1::WorkerReply::ReplyCase expected, const Channel& channel) {
    if (!failure_.empty()) throw DeviceError(failure_);
    v1::WorkerReply reply;
    try {
      channel.receive(reply);
    } catch (const ChannelError& error) {
      fail(error);
    }
    if (reply.reply_case() != expected) fail("the GPU worker answered out of turn");
    return reply;
  }

  Process process_;
  Channel channel_;
  int uncollected_ = 0;
  std::string failure_;
};

}  // namespace

std::unique_ptr<Engine> make_worker_engine(const WorkerCommand& command) {
  try {
    return std::make_unique<WorkerEngine>(command);
  } catch (const std::system_error& error) {
    throw DeviceError(error.what());
  }
}

}  // namespace chirpgrid
