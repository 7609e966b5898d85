// What every engine must do: give the result of the search in float64.

#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>

#include "chirpgrid/v1/seti.pb.h"
#include "gpu/seti/engine.h"
#include "workunits/seti/exact/prepared_unit.h"

namespace chirpgrid {

struct EngineCase {
  std::string name;
  // Null skips the test.
  std::function<std::unique_ptr<Engine>()> make;
};

inline std::ostream& operator<<(std::ostream& out, const EngineCase& engine) {
  return out << engine.name;
}

inline std::string engine_case_name(const testing::TestParamInfo<EngineCase>& info) {
  return info.param.name;
}

class EngineConformance : public testing::TestWithParam<EngineCase> {
 protected:
  void SetUp() override;

  // Returns the exact result.
  v1::Result expect_exact_result(const PreparedUnit& unit);

  std::unique_ptr<Engine> engine;
};

// The same on units of 2^20 samples, which take the float64 search some seconds each.
class FullSizeConformance : public EngineConformance {};

// The same records with values within 1e-9, and traces that agree.
void expect_same_result(v1::Result expected, v1::Result result);

}  // namespace chirpgrid
