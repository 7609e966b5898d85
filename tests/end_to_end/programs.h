// Runs the built programs as a user does.

#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/test_process.h"
#include "workunits/formats/unit_file.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid {

// The first word names one of our programs.
inline ProcessResult run_ours(std::vector<std::string> command,
                              std::vector<std::string> environment = {}) {
  command.front() = built_program(command.front());
  return run_process(std::move(command), std::move(environment));
}

// What a command that must succeed prints.
inline nlohmann::json json_from(std::vector<std::string> command,
                                std::vector<std::string> environment = {}) {
  const ProcessResult run = run_ours(std::move(command), std::move(environment));
  EXPECT_EQ(run.exit_code, 0) << run.err;
  return nlohmann::json::parse(run.out);
}

// One line on standard error, and nothing else.
inline void expect_refusal(const ProcessResult& run, int exit_code, const std::string& cause) {
  EXPECT_EQ(run.exit_code, exit_code) << run.err;
  EXPECT_THAT(run.err, testing::HasSubstr(cause));
  EXPECT_EQ(run.err.find('\n'), run.err.size() - 1) << run.err;
  EXPECT_EQ(run.out, "");
}

// A small unit with a signal of each type. Returns its path.
inline std::string write_planted_unit(const TempFolder& folder, const UnitRecipe& recipe = {}) {
  const std::filesystem::path path = folder / (recipe.name + ".unit");
  write_unit_file(path, make_up_unit(recipe, one_signal_of_each_type(recipe)));
  return path;
}

}  // namespace chirpgrid
