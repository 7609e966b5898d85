#include "tests/client/test_server.h"

#include <nlohmann/json.hpp>
#include <stdexcept>

#include "common/text.h"
#include "workunits/formats/unit_file.h"

namespace chirpgrid {

UnitRecipe tiny_recipe(int number) {
  return {.name = "tiny-" + std::to_string(number),
          .seed = static_cast<uint64_t>(number),
          .sample_count = 4096,
          .max_chirp_hz_per_s = 0.005};
}

TestServer::TestServer(std::vector<std::string> flags) : flags_(std::move(flags)) {
  start("127.0.0.1:0");
}

void TestServer::start(const std::string& listen) {
  std::vector<std::string> command{built_program("gpuserver"), "--data-dir", folder_ / "data",
                                   "--listen", listen};
  command.insert(command.end(), flags_.begin(), flags_.end());
  address =
      first_match(process_.emplace(command).wait_for_log("listening on"), "listening on ([^ ]+)");
}

void TestServer::restore(const std::filesystem::path& backup) {
  kill();
  std::filesystem::remove_all(folder_ / "data");
  std::filesystem::rename(backup, folder_ / "data");
  restart();
}

void TestServer::add(const std::vector<UnitRecipe>& recipes, const std::string& project) {
  const TempFolder units;
  for (const UnitRecipe& recipe : recipes) {
    write_unit_file(units / (recipe.name + ".unit"),
                    make_up_unit(recipe, one_signal_of_each_type(recipe)));
  }
  run({"add", "--project", project, units.path()});
}

void TestServer::add_tiny(int count, const std::string& project) {
  std::vector<UnitRecipe> recipes;
  while (std::ssize(recipes) < count) recipes.push_back(tiny_recipe(++tiny_units_));
  add(recipes, project);
}

std::string TestServer::run(std::vector<std::string> words) {
  words.insert(words.begin(), {built_program("gpuserver"), "--data-dir", folder_ / "data"});
  const ProcessResult result = run_process(std::move(words));
  if (result.exit_code != 0) throw std::runtime_error(result.out + result.err);
  return result.out;
}

nlohmann::json TestServer::json(std::vector<std::string> words) {
  words.emplace_back("--json");
  return nlohmann::json::parse(run(std::move(words)));
}

int TestServer::units(const std::string& state) {
  return json({"status"})["projects"][0]["units"][state];
}

int TestServer::hosts() { return json({"status"})["hosts"]; }

}  // namespace chirpgrid
