#include "tests/science/observatory.h"

#include <csignal>

#include "tests/workunits/recordings/made_up_files.h"

namespace chirpgrid::server {
namespace {

MATCHER_P3(lies_on, tone, within_hz, within_hz_per_s,
           "starts " + std::to_string(tone.start_hz) + " Hz from the centre, drifting at " +
               std::to_string(tone.drift_hz_per_s)) {
  const double miss_hz = arg.at("frequency_hz").template get<double>() - kCenterHz -
                         tone.frequency_hz(arg.at("time_s"));
  const double miss_hz_per_s =
      arg.at("drift_hz_per_s").template get<double>() - tone.drift_hz_per_s;
  *result_listener << "off by " << miss_hz << " Hz and " << miss_hz_per_s << " Hz/s";
  return std::abs(miss_hz) <= within_hz && std::abs(miss_hz_per_s) <= within_hz_per_s;
}

}  // namespace

Scene::Scene(double rate, double duration_s, const std::vector<MadeUpTone>& tones, uint64_t seed)
    : rate_hz(rate), samples(white_noise(std::llround(rate * duration_s), seed)) {
  for (const MadeUpTone& tone : tones) add_tone(tone, rate_hz, samples);
}

ProcessResult Observatory::run(Words words) const {
  words.insert(words.begin(), {built_program("gpuserver"), "--data-dir", folder.root()});
  return run_process(words);
}

std::string Observatory::output(const Words& words) const {
  const ProcessResult result = run(words);
  EXPECT_EQ(result.exit_code, 0) << result.err;
  return result.out;
}

void Observatory::add(const std::string& name, const Scene& scene, const Words& flags) {
  Words words{"add",
              root.write(name + ".cf32", bytes_of(scene.samples)),
              "--sample-rate",
              std::to_string(scene.rate_hz),
              "--center-frequency",
              std::to_string(kCenterHz)};
  words.insert(words.end(), flags.begin(), flags.end());
  output(words);
}

void Observatory::search() const {
  constexpr std::string_view kListening = "listening on ";
  TestProcess server(
      {built_program("gpuserver"), "--data-dir", folder.root(), "--listen", "127.0.0.1:0"});
  const std::string line = server.wait_for_log(kListening);
  const std::string address = line.substr(line.find(kListening) + kListening.size());
  const ProcessResult client = run_process(
      {built_program("gpuclient"), "--project", "seti-like", "--name", "Jo", "--data-dir",
       root / "client", "--server", address.substr(0, address.find_first_of(" ,;")), "--device",
       "cpu", "--threads", "1", "--exit-when-idle"});
  EXPECT_EQ(client.exit_code, 0) << client.err;
  server.signal(SIGTERM);
  EXPECT_EQ(server.wait().exit_code, 0) << server.err();
}

Rows Observatory::signals(Words flags) const {
  flags.insert(flags.begin(), {"export", "--json"});
  return Rows::parse(output(flags));
}

testing::Matcher<const Rows&> is_on(const MadeUpTone& tone, double within_hz,
                                    double within_hz_per_s) {
  return lies_on(tone, within_hz, within_hz_per_s);
}

}  // namespace chirpgrid::server
