#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>

#include "server/base/refusal.h"
#include "server/store/folder/integrity.h"
#include "tests/server/test_bed.h"

namespace chirpgrid::server {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

inline auto is_refused(Refusal::Kind kind, const std::string& words = "") {
  return testing::Throws<Refusal>(
      testing::AllOf(testing::Property(&Refusal::kind, kind),
                     testing::Property(&Refusal::what, HasSubstr(words))));
}

// Whatever a test does, the books must balance at its end.
class BedTest : public testing::Test, public TestBed {
 protected:
  void TearDown() override { EXPECT_THAT(store::bookkeeping_faults(db()), IsEmpty()); }

  void stop_replicas() {
    policy.probation_replicas = 0;
    policy.replica_fraction = 0;
  }
};

}  // namespace chirpgrid::server
