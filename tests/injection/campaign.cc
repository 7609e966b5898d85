#include "tests/injection/campaign.h"

#include <fmt/os.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "tests/support/test_process.h"

namespace chirpgrid {
namespace {

constexpr double kTunedToHz = 1e9;

std::string output_of(TestProcess& process) {
  const ProcessResult result = process.wait(std::chrono::hours(24));
  if (result.exit_code != 0) throw std::runtime_error(result.err);
  return result.out;
}

std::string output_of(std::vector<std::string> command) {
  TestProcess process(std::move(command));
  return output_of(process);
}

std::string float_bytes(const IqSamples& samples, bool real_valued) {
  const size_t size_bytes = real_valued ? sizeof(float) : sizeof(samples[0]);
  std::string bytes;
  bytes.reserve(samples.size() * size_bytes);
  for (const std::complex<float>& sample : samples) {
    bytes.append(reinterpret_cast<const char*>(&sample), size_bytes);
  }
  return bytes;
}

ExportedSignal signal_from(const nlohmann::json& row) {
  const nlohmann::json cn0 = row.value("cn0_db_hz", nlohmann::json());
  return {.type = row.at("type"),
          .frequency_hz = row.at("frequency_hz").get<double>() - kTunedToHz,
          .drift_hz_per_s = row.at("drift_hz_per_s"),
          .time_s = row.at("time_s"),
          .power = row.at("power"),
          .period_s = row.at("period_s"),
          .resolution_hz = row.at("resolution_hz"),
          .cn0_db_hz = cn0.is_null() ? std::nullopt : std::optional(cn0.get<double>()),
          .flags = row.at("flags"),
          .of_a_path = row.at("unit").get<std::string>().find(".tones.") != std::string::npos};
}

}  // namespace

std::string ExportedSignal::describe() const {
  return fmt::format("{} at {:.2f} Hz, {:.3f} Hz/s, {:.2f} s, power {:.0f} in {:.2g} Hz{} [{}]",
                     type, frequency_hz, drift_hz_per_s, time_s, power, resolution_hz,
                     cn0_db_hz ? fmt::format(", {:.1f} dB-Hz", *cn0_db_hz) : "",
                     fmt::join(flags, " "));
}

std::string Campaign::program(const std::string& name) const {
  return options_.programs.empty() ? built_program(name) : (options_.programs / name).string();
}

std::vector<std::string> Campaign::server_command(std::vector<std::string> words) const {
  words.insert(words.begin(), {program("gpuserver"), "--data-dir", folder_ / "server"});
  return words;
}

void Campaign::add(const Stream& stream, const IqSamples& samples, const SearchSettings& settings,
                   const std::vector<std::string>& contents) {
  const std::string name =
      fmt::format("recording-{}.{}", recordings_++, stream.real_valued ? "bin" : "cf32");
  const std::filesystem::path file = folder_.write(name, float_bytes(samples, stream.real_valued));
  std::vector<std::string> words = {
      fmt::format("--format={}", stream.real_valued ? "rf32_le" : "cf32"),
      fmt::format("--sample-rate={}", stream.sample_rate_hz),
      fmt::format("--center-frequency={}", kTunedToHz),
      fmt::format("--max-drift={}", settings.max_drift_hz_per_s),
      fmt::format("--false-alarms={}", settings.false_alarms)};
  if (options_.narrowband_only) words.emplace_back("--longest-sum=0");
  if (!options_.keep.empty()) {
    std::filesystem::path kept = options_.keep / name;
    std::filesystem::create_directories(options_.keep);
    std::filesystem::copy_file(file, kept, std::filesystem::copy_options::overwrite_existing);
    fmt::output_file(kept.replace_extension(".txt").string())
        .print("gpuserver add {} {}\n{}\n", name, fmt::join(words, " "), fmt::join(contents, "\n"));
  }
  words.insert(words.begin(), {"add", file});
  output_of(server_command(words));
  std::filesystem::remove(file);
}

std::vector<ExportedSignals> Campaign::search() const {
  constexpr std::string_view kListening = "listening on ";
  TestProcess server(server_command({"--listen", "127.0.0.1:0"}));
  const std::string line = server.wait_for_log(kListening);
  const std::string rest = line.substr(line.find(kListening) + kListening.size());
  output_of({program("gpuclient"), "--project", "seti-like", "--data-dir", folder_ / "client",
             "--server", rest.substr(0, rest.find_first_of(" ,;")), "--device", options_.device,
             "--exit-when-idle"});
  server.signal(SIGTERM);
  output_of(server);

  std::vector<ExportedSignals> signals(recordings_);
  for (const nlohmann::json& row :
       nlohmann::json::parse(output_of(server_command({"export", "--format", "json"})))) {
    const size_t recording = row.at("recording_id").get<size_t>() - 1;
    signals.at(recording).push_back(signal_from(row));
  }
  return signals;
}

}  // namespace chirpgrid
