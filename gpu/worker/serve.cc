#include "gpu/worker/serve.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <sstream>
#include <thread>

#include "chirpgrid/v1/worker.pb.h"
#include "gpu/device_error.h"
#include "gpu/worker/channel.h"

namespace chirpgrid {
namespace {

// Even while the serving thread is stuck in the driver, the card is freed when the client goes.
void exit_with_client() {
  std::thread([] {
    pollfd hang_up{.fd = STDIN_FILENO, .events = POLLRDHUP, .revents = 0};
    while (poll(&hang_up, 1, -1) <= 0) {
    }
    // A sound worker sees the hang-up too, and gets a moment to end properly.
    std::this_thread::sleep_for(std::chrono::seconds(2));
    std::_Exit(EXIT_FAILURE);
  }).detach();
}

v1::WorkerReply measure_reply(const Measurements& measurements) {
  v1::WorkerReply reply;
  v1::WorkerReply::Measurements& out = *reply.mutable_measurements();
  out.set_baseline_name(measurements.baseline_name);
  out.set_baseline_seconds(measurements.baseline_seconds);
  out.set_device_memory_bytes(measurements.device_memory_bytes);
  out.set_longest_launch_seconds(measurements.longest_launch_seconds);
  for (const StageTime& stage : measurements.stages) {
    auto& added = *out.add_stages();
    added.set_name(stage.name);
    added.set_seconds(stage.seconds);
  }
  return reply;
}

v1::WorkerReply ready_reply(const WorkerDevice& device) {
  v1::WorkerReply reply;
  reply.mutable_ready()->set_protocol_version(kWorkerProtocolVersion);
  reply.mutable_ready()->set_device_name(device.name);
  reply.mutable_ready()->set_device_id(device.id);
  return reply;
}

enum class Opening : uint8_t { kAtOnce, kWithFirstUnit };

[[noreturn]] void answer_requests(int socket, const std::vector<WorkerAnalysis>& analyses,
                                  const WorkerDevice& device, Opening opening) {
  const Channel channel(socket, std::nullopt);
  auto current = analyses.begin();
  std::unique_ptr<Screener> screener = opening == Opening::kAtOnce ? current->open() : nullptr;
  if (socket == STDIN_FILENO) channel.send(ready_reply(device));

  std::vector<std::byte> samples;
  for (v1::WorkerRequest request;;) {
    channel.receive(request);
    if (request.has_load()) {
      const v1::WorkerRequest::Load& load = request.load();
      if (!screener || load.analysis() != current->name) {
        current = std::ranges::find(analyses, load.analysis(), &WorkerAnalysis::name);
        if (current == analyses.end()) throw DeviceError("it has no analysis " + load.analysis());
        screener.reset();
        screener = current->open();
      }
      samples.resize(load.samples_size_bytes());
      channel.receive_bytes(samples);
      screener->load_unit(load.unit(), samples);
    } else if (!screener) {
      throw DeviceError("it was given no unit");
    } else if (request.has_measure()) {
      channel.send(measure_reply(screener->measure()));
    } else {
      v1::WorkerReply reply;
      reply.set_screening(screener->answer(request.screen()));
      channel.send(reply);
    }
  }
}

int serve_lane(int socket, const std::vector<WorkerAnalysis>& analyses, const WorkerDevice& device,
               Opening opening) {
  try {
    answer_requests(socket, analyses, device, opening);
  } catch (const ChannelError&) {
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
  }
}

std::vector<int> later_lane_sockets() {
  const char* list = std::getenv(kWorkerLanesVariable);
  std::istringstream numbers(list != nullptr ? list : "");
  return {std::istream_iterator<int>(numbers), std::istream_iterator<int>()};
}

}  // namespace

size_t worker_lanes() { return 1 + later_lane_sockets().size(); }

int serve_worker(const std::vector<WorkerAnalysis>& analyses, const WorkerDevice& device) {
  exit_with_client();
  const std::vector<int> sockets = later_lane_sockets();
  // A screener is opened at once, so that a device without the memory for it fails to start.
  if (sockets.empty()) return serve_lane(STDIN_FILENO, analyses, device, Opening::kAtOnce);
  // A client that wants lanes has units waiting, and no time for a screener that it may not need.
  // The first lane to end takes the others with it, whatever they are doing.
  const auto serve_and_exit = [&](int socket) {
    std::_Exit(serve_lane(socket, analyses, device, Opening::kWithFirstUnit));
  };
  for (const int socket : sockets) std::thread(serve_and_exit, socket).detach();
  serve_and_exit(STDIN_FILENO);
  return EXIT_FAILURE;
}

}  // namespace chirpgrid
