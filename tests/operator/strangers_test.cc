// What a caller can make the server hold.

#include <fstream>

#include "tests/operator/command_fixture.h"

namespace chirpgrid::server {
namespace {

using Strangers = CommandFixture;

int64_t peak_memory_mib(const LiveServer& server) {
  std::ifstream status("/proc/" + std::to_string(server.process.pid()) + "/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  int64_t kib = 0;
  status >> kib;
  return kib / 1024;
}

TEST_F(Strangers, R23NothingLargeIsBufferedWithoutAToken) {
  constexpr int kRequestMib = 48;
  const std::string bulk(size_t{kRequestMib} << 20, 'x');
  const LiveServer server(folder.root());
  static_cast<void>(Connection(server.address).status());
  const int64_t before_mib = peak_memory_mib(server);
  ASSERT_GT(before_mib, 0);

  v1::ReportRequest report;
  report.set_result(bulk);
  v1::RegisterRequest registration;
  registration.set_request_secret(bulk);
  for (const std::string token : {"", "made up"}) {
    v1::ReportResponse reported;
    EXPECT_EQ(Connection(server.address).call(token, report, reported).error_code(),
              grpc::UNAUTHENTICATED);
    v1::RegisterResponse registered;
    EXPECT_EQ(Connection(server.address).call(registration, registered).error_code(),
              grpc::UNAVAILABLE);
  }
  EXPECT_LT(peak_memory_mib(server) - before_mib, kRequestMib / 2);
}

TEST_F(Strangers, R23AGoodTokenBuysOnlyBoundedMemory) {
  constexpr int kRequestMib = 320;
  add_units(1);
  TestHost host = join("ada");
  const LiveServer server(folder.root());
  const Connection connection(server.address);
  v1::SyncResponse sync;
  ASSERT_TRUE(connection.call(host.token, host.sync_request(0), sync).ok());
  const int64_t before_mib = peak_memory_mib(server);

  v1::ReportRequest report;
  report.mutable_result()->assign(size_t{kRequestMib} << 20, 'x');
  v1::ReportResponse reported;
  EXPECT_EQ(connection.call(host.token, report, reported).error_code(), grpc::UNAVAILABLE);
  EXPECT_LT(peak_memory_mib(server) - before_mib, kRequestMib * 2 / 3);

  // The largest requests still arrive whole, one after another.
  report.mutable_result()->resize(size_t{63} << 20);
  const Connection again(server.address);
  for (int call = 0; call < 3; ++call) {
    EXPECT_EQ(again.call(host.token, report, reported).error_code(), grpc::NOT_FOUND);
  }
}

TEST_F(Strangers, AHostsLargeReportIsReadOnANewConnectionAndManySmallCallsAreNoBurden) {
  add_units(1);
  TestHost host = join("ada");
  const v1::ReportRequest report = host.finish(lease_one(host), std::string(3'000'000, 'x'));
  const LiveServer server(folder.root());
  v1::ReportResponse response;
  EXPECT_THAT(Connection(server.address).call(host.token, report, response).error_message(),
              HasSubstr("a result of 3000000 bytes"));

  const Connection connection(server.address);
  v1::GetLeaderboardRequest request;
  request.set_project(std::string(100'000, 'x'));
  v1::GetLeaderboardResponse page;
  for (int call = 0; call < 20; ++call) {
    ASSERT_EQ(connection.call(request, page).error_code(), grpc::NOT_FOUND);
  }
}

}  // namespace
}  // namespace chirpgrid::server
