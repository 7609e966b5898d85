#include "tests/workunits/split/campaign.h"

#include <fmt/core.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "tests/support/test_process.h"

namespace chirpgrid {
namespace {

std::string output_of(TestProcess& process) {
  const ProcessResult result = process.wait(std::chrono::hours(24));
  if (result.exit_code != 0) throw std::runtime_error(result.err);
  return result.out;
}

std::string output_of(std::vector<std::string> command) {
  TestProcess process(std::move(command));
  return output_of(process);
}

}  // namespace

std::vector<std::string> Campaign::server_command(std::vector<std::string> words) const {
  words.insert(words.begin(), {built_program("gpuserver"), "--data-dir", folder_ / "server"});
  return words;
}

void Campaign::add(const Stream& stream, const IqSamples& samples, const SearchSettings& settings) {
  const std::filesystem::path file = folder_.write(
      fmt::format("made-up-{}.cf32", ++recordings_),
      {reinterpret_cast<const char*>(samples.data()), samples.size() * sizeof(samples[0])});
  output_of(server_command({"add", file, fmt::format("--sample-rate={}", stream.sample_rate_hz),
                            fmt::format("--center-frequency={}", stream.center_frequency_hz),
                            fmt::format("--max-drift={}", settings.max_drift_hz_per_s),
                            fmt::format("--false-alarms={}", settings.false_alarms)}));
  std::filesystem::remove(file);
}

std::vector<ExportedSignal> Campaign::search(const std::string& device) const {
  constexpr std::string_view kListening = "listening on ";
  TestProcess server(server_command({"--listen", "127.0.0.1:0"}));
  const std::string line = server.wait_for_log(kListening);
  const std::string rest = line.substr(line.find(kListening) + kListening.size());
  output_of({built_program("gpuclient"), "--project", "seti-like", "--data-dir", folder_ / "client",
             "--server", rest.substr(0, rest.find_first_of(" ,;")), "--device", device,
             "--exit-when-idle"});
  server.signal(SIGTERM);
  output_of(server);

  std::vector<ExportedSignal> signals;
  for (const nlohmann::json& row :
       nlohmann::json::parse(output_of(server_command({"export", "--format", "json"})))) {
    signals.push_back(
        {row.at("type"), row.at("frequency_hz"), row.at("drift_hz_per_s"), row.at("time_s")});
  }
  return signals;
}

}  // namespace chirpgrid
