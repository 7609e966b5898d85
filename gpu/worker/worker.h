// A device in a process of its own, so that a hang or a sticky CUDA error costs only that process.
// serve.h is the other side.

#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "chirpgrid/v1/worker.pb.h"
#include "gpu/device_error.h"
#include "gpu/measurements.h"
#include "gpu/worker/channel.h"
#include "gpu/worker/process.h"

namespace chirpgrid {

class WorkerProcess;

struct WorkerCommand {
  std::filesystem::path program;
  std::vector<std::string> arguments;
  // A worker that takes longer to answer is killed as hung.
  std::chrono::milliseconds timeout = std::chrono::minutes(1);
  std::vector<std::string> variables{};  // As for Process.
  // Each lane has a socket, a thread and a screener of its own. So while the device screens one
  // unit, the next can be sent and the last confirmed.
  int lanes = 1;
  std::shared_ptr<WorkerProcess> started{};  // If it has been, nothing else is started.
};

// A worker that may not be ready yet. The destructor kills it, which frees the card.
class WorkerProcess {
 public:
  // Throws std::system_error.
  explicit WorkerProcess(const WorkerCommand& command);

  [[nodiscard]] int lanes() const { return 1 + static_cast<int>(later_lanes_.size()); }
  [[nodiscard]] int socket(int lane) const;
  // Waits until it is ready or has ended, but no longer than this.
  [[nodiscard]] bool answers_within(std::chrono::milliseconds time) const;
  [[nodiscard]] std::string last_error_line() const { return process_->last_error_line(); }
  // Empty until a Worker has been made of it.
  [[nodiscard]] const v1::WorkerReply::Ready& greeting() const { return greeting_; }

 private:
  friend class Worker;

  v1::WorkerReply::Ready greeting_;
  std::vector<OwnedDescriptor> later_lanes_;
  std::optional<Process> process_;
};

// One lane of a worker. It is for one thread, but for `interrupt`. Methods throw DeviceError, and
// after one all do.
class Worker {
 public:
  // Starts the process and waits until it is ready. It is killed once its last lane has gone.
  explicit Worker(const WorkerCommand& command);
  Worker(const Worker& first, int lane);

  [[nodiscard]] int lanes() const { return process_->lanes(); }

  // Starts on a unit. Its samples must follow at once, in as many pieces as suit the caller.
  void load(std::string_view analysis, const v1::Unit& settings, size_t samples_size_bytes);
  void send_samples(std::span<const std::byte> piece);

  // Queues a request for Screener::answer and returns at once, so that the device works while the
  // caller confirms.
  void submit(std::string request);
  // Waits for the answer to the oldest request that has not been collected.
  std::string collect();
  // Waits for the answers that have not been collected, and forgets them.
  void discard() noexcept;

  Measurements measure();

  // Makes the call under way throw.
  void interrupt() const noexcept;

 private:
  template <class Exchange>
  void converse(Exchange exchange);
  v1::WorkerReply receive(v1::WorkerReply::ReplyCase expected, const Channel& channel);

  std::shared_ptr<WorkerProcess> process_;
  int socket_;
  std::chrono::milliseconds timeout_;
  Channel channel_;
  int uncollected_ = 0;
  std::string failure_;
};

}  // namespace chirpgrid
