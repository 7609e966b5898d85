#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/temp_folder.h"
#include "tests/support/test_process.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid {

// Searched in a few milliseconds, in two ranges.
UnitRecipe tiny_recipe(int number);

// A real gpuserver, on a loopback port that the system chose.
class TestServer {
 public:
  explicit TestServer(std::vector<std::string> flags = {});

  void add(const std::vector<UnitRecipe>& recipes, const std::string& project = "seti-like");
  void add_tiny(int count, const std::string& project = "seti-like");
  void kill() { process_.reset(); }
  void restart() { start(address); }
  // Stops the server, and starts it at the same address on the backup.
  void restore(const std::filesystem::path& backup);

  // What `gpuserver WORDS` prints.
  std::string run(std::vector<std::string> words);
  nlohmann::json json(std::vector<std::string> words);
  // Of the first project, in a state such as "done" or "leased".
  int units(const std::string& state);
  int hosts();
  [[nodiscard]] std::string join_line() const { return process_->out(); }

  std::string address;

 private:
  void start(const std::string& listen);

  TempFolder folder_;
  std::vector<std::string> flags_;
  std::optional<TestProcess> process_;
  int tiny_units_ = 0;
};

}  // namespace chirpgrid
