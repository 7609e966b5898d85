// What the operator learns of trouble that does not go away.

#include "server/base/throttled_log.h"
#include "tests/server/expectations.h"
#include "tests/server/live_server.h"

namespace chirpgrid::server {
namespace {

constexpr LogThrottle::TimePoint kLogStart{};

TEST(LogThrottle, ANoisyErrorComesEveryTenSecondsAndHidesNoOther) {
  LogThrottle throttle;
  EXPECT_TRUE(throttle.admits("the disk is full", kLogStart));
  EXPECT_FALSE(throttle.admits("the disk is full", kLogStart + 9s));
  EXPECT_TRUE(throttle.admits("too many open files", kLogStart + 9s));
  EXPECT_TRUE(throttle.admits("the disk is full", kLogStart + 10s));
  EXPECT_FALSE(throttle.admits("too many open files", kLogStart + 10s));
}

TEST(LogThrottle, IdsAndHashesMakeNoNewKind) {
  LogThrottle throttle;
  EXPECT_TRUE(throttle.admits("unit 7: the file 3fa9 is missing", kLogStart));
  EXPECT_FALSE(throttle.admits("unit 812: the file c0de is missing", kLogStart));
  EXPECT_TRUE(throttle.admits("unit 7: the file 3fa9 is locked", kLogStart));
}

TEST(LogThrottle, EndlessKindsCannotFloodTheLog) {
  LogThrottle throttle;
  int lines = 0;
  for (std::string message = "x"; message.size() < 500; message += 'x') {
    lines += throttle.admits(message, kLogStart) ? 1 : 0;
  }
  EXPECT_EQ(lines, 100);
  EXPECT_TRUE(throttle.admits("later", kLogStart + 10s));
}

using ServerLog = BedTest;

TEST_F(ServerLog, SaysThatChecksCannotBeFetchedBesideOtherTrouble) {
  LiveServer server(folder.root());
  db().execute("ALTER TABLE checks RENAME TO mislaid");
  EXPECT_THAT(server.process.wait_for_log("cannot fetch the results to check"),
              HasSubstr("no such table"));
  server.process.wait_for_log("error: /");  // The housekeeper's, which starts with the file.
  db().execute("ALTER TABLE mislaid RENAME TO checks");
}

}  // namespace
}  // namespace chirpgrid::server
