// An operator's data folder, with the real programs at work on it.

#pragma once

#include <cmath>
#include <csignal>
#include <numbers>
#include <random>

#include "server/store/folder/data_folder.h"
#include "tests/end_to_end/programs.h"

namespace chirpgrid::server {

// Signed bytes.
inline std::string random_samples(size_t count, unsigned seed = 1) {
  std::minstd_rand random(seed);
  std::string bytes(2 * count, '\0');
  for (char& byte : bytes) byte = static_cast<char>(static_cast<int>(random() % 63) - 31);
  return bytes;
}

// With a steady tone that has a tenth of the noise's power.
inline std::string samples_with_tone(size_t count, double cycles_a_sample) {
  std::string bytes = random_samples(count);
  for (size_t i = 0; i < bytes.size(); ++i) {
    const double quarter_turns =
        4 * cycles_a_sample * std::floor(0.5 * static_cast<double>(i)) - static_cast<double>(i % 2);
    bytes[i] = static_cast<char>(bytes[i] +
                                 std::lround(8 * std::cos(quarter_turns * std::numbers::pi / 2)));
  }
  return bytes;
}

struct OperatorFixture : testing::Test {
  using Words = std::vector<std::string>;

  [[nodiscard]] Words command(Words words) const {
    words.insert(words.begin(), {built_program("gpuserver"), "--data-dir", folder.root()});
    return words;
  }
  ProcessResult run(const Words& words) const { return run_process(command(words)); }
  ProcessResult ok(const Words& words) const {
    ProcessResult result = run(words);
    EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
    return result;
  }
  nlohmann::json json(Words words) const {
    words.emplace_back("--json");
    return nlohmann::json::parse(ok(words).out);
  }
  [[nodiscard]] nlohmann::json first_search() const {
    return json({"recording", "list"}).at(0)["searches"].at(0);
  }

  [[nodiscard]] int sample_files() const {
    int files = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.sample_folder()))
      files += entry.is_regular_file() ? 1 : 0;
    return files;
  }

  // The step gets the server's address.
  void while_serving(const std::function<void(const std::string&)>& step) const {
    constexpr std::string_view kListening = "listening on ";
    TestProcess server(command({"--listen", "127.0.0.1:0"}));
    const std::string line = server.wait_for_log(kListening);
    const std::string rest = line.substr(line.find(kListening) + kListening.size());
    step(rest.substr(0, rest.find_first_of(" ,;")));
    server.signal(SIGTERM);
    EXPECT_EQ(server.wait().exit_code, 0) << server.err();
  }
  void run_client(const std::string& address, const std::string& name = "client") const {
    const ProcessResult client = run_ours({"gpuclient", "--data-dir", root / name, "--device",
                                           "cpu", "--server", address, "--exit-when-idle"});
    EXPECT_EQ(client.exit_code, 0) << client.err;
  }
  void search_all() const {
    while_serving([&](const std::string& address) { run_client(address); });
  }

  TempFolder root;
  store::DataFolder folder{root / "server"};
};

}  // namespace chirpgrid::server
