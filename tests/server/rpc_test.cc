// gpuserver itself, over gRPC on loopback.

#include <fmt/core.h>
#include <grpcpp/generic/generic_stub.h>
#include <sys/resource.h>

#include <csignal>
#include <future>
#include <thread>

#include "common/files.h"
#include "common/net/tls_identity.h"
#include "server/rpc/peer.h"
#include "server/rpc/rate_limiter.h"
#include "server/scheduler/report.h"
#include "tests/server/expectations.h"
#include "tests/server/live_server.h"
#include "workunits/formats/unit_file.h"

namespace chirpgrid::server {
namespace {

class Rpc : public testing::Test {
 protected:
  void add_units(int count) {
    store::Writer writer(folder_);
    add_copies(folder_, writer, tiny_unit(), count);
  }

  std::shared_ptr<grpc::ChannelCredentials> trusting(const std::filesystem::path& certificate) {
    grpc::SslCredentialsOptions options;
    options.pem_root_certs = read_file(certificate, 1 << 20);
    return grpc::SslCredentials(options);
  }

  TempFolder root_;
  store::DataFolder folder_{root_ / "data"};
};

// Sends one message to any method, even a streaming one, and returns the first reply.
std::pair<grpc::Status, std::string> call_with_bytes(const Connection& connection,
                                                     const std::string& method,
                                                     const std::string& bytes) {
  grpc::GenericStub stub(connection.channel());
  grpc::ClientContext context;
  const grpc::Slice slice(bytes);
  const grpc::ByteBuffer request(&slice, 1);
  grpc::ByteBuffer response;
  std::promise<grpc::Status> ended;
  stub.UnaryCall(&context, method, {}, &request, &response,
                 [&](const grpc::Status& status) { ended.set_value(status); });
  const grpc::Status status = ended.get_future().get();
  grpc::Slice reply;
  static_cast<void>(response.DumpToSingleSlice(&reply));
  return {status, std::string(reply.begin(), reply.end())};
}

grpc::StatusCode status_call_code(const Connection& connection) {
  v1::GetStatusResponse response;
  return connection.call(v1::GetStatusRequest(), response).error_code();
}

TEST_F(Rpc, AUnitGoesOutAndComesBackCheckedAndCredited) {
  LiveServer server(folder_.root());
  add_units(1);
  const Connection connection(server.address);
  TestHost host = connection.join("ada");
  v1::SyncResponse sync;
  ASSERT_TRUE(connection.call(host.token, host.sync_request(1), sync).ok());
  const v1::Lease lease = sync.leases().at(0);

  v1::GetSamplesRequest fetch;
  fetch.set_lease_id(lease.id());
  fetch.set_sha256(lease.samples_sha256());
  v1::GetSamplesResponse samples;
  ASSERT_TRUE(connection.call(host.token, fetch, samples).ok());
  EXPECT_EQ(samples.data(), tiny_unit().samples().data());
  EXPECT_EQ(connection.call(connection.join("eve").token, fetch, samples).error_code(),
            grpc::NOT_FOUND);
  fetch.set_sha256("../../tls.pem");
  EXPECT_EQ(connection.call(host.token, fetch, samples).error_code(), grpc::NOT_FOUND);

  v1::ReportResponse report;
  ASSERT_TRUE(connection.call(host.token, host.finish(lease.id(), tiny_result()), report).ok());
  connection.wait_until_all_is_checked();
  v1::SyncRequest asking = host.sync_request(0);
  asking.add_awaited_verdicts(lease.id());
  ASSERT_TRUE(connection.call(host.token, asking, sync).ok());
  EXPECT_EQ(sync.verdicts().at(0).state(), v1::Verdict::ACCEPTED);
  v1::GetLeaderboardResponse board;
  ASSERT_TRUE(connection.call(v1::GetLeaderboardRequest(), board).ok());
  EXPECT_EQ(board.rows().at(0).name(), "ada");
  EXPECT_EQ(board.rows(0).credit(), sync.account().credit());
  EXPECT_GT(sync.account().credit(), 0);

  // The trace goes once it is checked.
  for (int i = 0; i < 600 && !std::filesystem::is_empty(folder_.uploads()); ++i) {
    std::this_thread::sleep_for(50ms);
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder_.uploads()));
}

TEST_F(Rpc, LostSamplesParkTheUnitAndBlameNobody) {
  add_units(1);
  std::filesystem::remove_all(folder_.root() / "samples");
  const LiveServer server(folder_.root());
  const Connection connection(server.address);
  const TestHost host = connection.join("ada");
  v1::SyncResponse sync;
  ASSERT_TRUE(connection.call(host.token, host.sync_request(1), sync).ok());
  v1::GetSamplesRequest fetch;
  fetch.set_lease_id(sync.leases().at(0).id());
  fetch.set_sha256(sync.leases(0).samples_sha256());
  v1::GetSamplesResponse samples;
  EXPECT_EQ(connection.call(host.token, fetch, samples).error_code(), grpc::DATA_LOSS);
  v1::SyncRequest giving_up = host.sync_request(1);
  giving_up.add_returned()->set_lease_id(fetch.lease_id());
  ASSERT_TRUE(connection.call(host.token, giving_up, sync).ok());
  EXPECT_EQ(connection.status().projects(0).units().parked(), 1);
  EXPECT_EQ(folder_.open().integer("SELECT sum(strikes) FROM devices"), 0);
}

TEST_F(Rpc, HealthAndReflectionAnswer) {
  const LiveServer server(folder_.root());
  const Connection connection(server.address);
  const std::string serving = "\x08\x01";
  EXPECT_EQ(call_with_bytes(connection, "/grpc.health.v1.Health/Check", "").second, serving);
  const std::string symbol = "chirpgrid.v1.Work";
  const std::string file_containing_symbol =
      std::string{'\x22', static_cast<char>(symbol.size())} + symbol;
  EXPECT_THAT(
      call_with_bytes(connection, "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
                      file_containing_symbol)
          .second,
      HasSubstr("GetSamples"));
}

TEST_F(Rpc, BadRequestsGetClearRefusalsAndTheServerGoesOn) {
  add_units(1);
  const LiveServer server(folder_.root());
  const Connection connection(server.address);
  TestHost host = connection.join("ada");
  v1::SyncResponse sync;
  EXPECT_EQ(connection.call("", host.sync_request(1), sync).error_code(), grpc::UNAUTHENTICATED);
  EXPECT_EQ(connection.call(host.key, host.sync_request(1), sync).error_code(),
            grpc::UNAUTHENTICATED);
  v1::ManageAccountResponse managed;
  EXPECT_EQ(connection.call(host.token, {}, managed).error_code(), grpc::UNAUTHENTICATED);
  EXPECT_TRUE(connection.call(host.key, {}, managed).ok());

  v1::SyncRequest request = host.sync_request(1);
  request.set_protocol_version(2);
  EXPECT_EQ(connection.call(host.token, request, sync).error_code(), grpc::FAILED_PRECONDITION);
  request = host.sync_request(1);
  for (int i = 0; i < 9000; ++i) request.add_held();
  EXPECT_THAT(connection.call(host.token, request, sync).error_message(),
              HasSubstr("limit is 8192"));
  const std::string sync_method = "/chirpgrid.v1.Work/Sync";
  EXPECT_THAT(
      call_with_bytes(connection, sync_method, std::string(300'000, 'x')).first.error_message(),
      HasSubstr("limit is 262144"));
  EXPECT_THAT(call_with_bytes(connection, sync_method, "\xff\xff").first.error_message(),
              HasSubstr("malformed"));

  ASSERT_TRUE(connection.call(host.token, host.sync_request(1), sync).ok());
  v1::ReportResponse report;
  v1::ReportRequest huge = host.finish(sync.leases().at(0).id(), std::string(3'000'000, '\x12'));
  EXPECT_THAT(connection.call(host.token, huge, report).error_message(),
              HasSubstr("cannot be over"));
  huge.set_result(tiny_result());
  huge.set_energy_joules(NAN);
  EXPECT_TRUE(connection.call(host.token, huge, report).ok());
}

TEST_F(Rpc, SignUpsCallsAndConnectionsAreLimited) {
  const LiveServer server(folder_.root(),
                          {"--limit-loopback", "--open-sign-up", "--max-signup-rate", "2",
                           "--max-call-rate", "1", "--max-connections", "1"});
  const Connection connection(server.address);
  const TestHost host = connection.join("one");
  static_cast<void>(connection.join("two"));
  v1::RegisterResponse registered;
  EXPECT_THAT(connection.call(register_request("three"), registered).error_message(),
              HasSubstr("too many sign-ups"));
  EXPECT_EQ(status_call_code(Connection(server.address)), grpc::UNAVAILABLE);
  grpc::Status status;
  v1::SyncResponse sync;
  for (int i = 0; i < 1000 && status.ok(); ++i)
    status = connection.call(host.token, host.sync_request(0), sync);
  EXPECT_EQ(status.error_code(), grpc::RESOURCE_EXHAUSTED);
  EXPECT_THAT(status.error_message(), HasSubstr("too many calls"));
}

// An account's bucket pays for each device in a Sync, and an address's does not.
TEST_F(Rpc, AnAccountsHostsShareOneRateLimitWhichSparesOtherAccounts) {
  const LiveServer server(folder_.root(),
                          {"--limit-loopback", "--open-sign-up", "--max-call-rate", "2"});
  const Connection connection(server.address);
  TestHost greedy = connection.join("greedy");
  const TestHost other = connection.join("other");
  v1::RegisterRequest joining = register_request("");
  joining.set_account_key(greedy.key);
  v1::RegisterResponse joined;
  ASSERT_TRUE(connection.call(joining, joined).ok());
  while (greedy.devices.size() < 64) {
    greedy.devices.push_back(test_device(std::to_string(greedy.devices.size())));
  }
  const TestHost sibling(joined, "Model A");
  v1::SyncResponse sync;
  ASSERT_TRUE(connection.call(greedy.token, greedy.sync_request(0), sync).ok());
  const grpc::Status refused = connection.call(sibling.token, greedy.sync_request(0), sync);
  EXPECT_EQ(refused.error_code(), grpc::RESOURCE_EXHAUSTED);
  EXPECT_THAT(refused.error_message(), HasSubstr("too many calls from this account"));
  EXPECT_TRUE(connection.call(other.token, other.sync_request(0), sync).ok());
}

TEST_F(Rpc, TheSelfMadeCertificateIsPinnedByTheJoinAddressAndKept) {
  std::string first_join_line;
  for (int start = 0; start < 2; ++start) {
    const LiveServer server(folder_.root(), {"--public-address", "example.org:443"});
    const TlsIdentity identity = own_tls_identity(folder_.tls_identity());
    const std::string line = server.process.out();
    EXPECT_THAT(line, HasSubstr("example.org:443#sha256=" + identity.certificate_sha256));
    if (start == 1) {
      EXPECT_EQ(line, first_join_line);
    }
    first_join_line = line;
    EXPECT_EQ(status_call_code(Connection(server.address, trusting(folder_.tls_identity()))),
              grpc::OK);
    EXPECT_EQ(status_call_code(Connection(server.address)), grpc::OK);
  }
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(folder_.tls_identity()).permissions(),
            perms::owner_read | perms::owner_write);
}

TEST_F(Rpc, TheOperatorsCertificateIsServed) {
  const std::string own = root_ / "own.pem";
  const std::string other = root_ / "other.pem";
  own_tls_identity(own);
  own_tls_identity(other);
  const LiveServer server(folder_.root(), {"--tls-cert", own, "--tls-key", own});
  EXPECT_EQ(status_call_code(Connection(server.address, trusting(own))), grpc::OK);
  EXPECT_EQ(status_call_code(Connection(server.address, trusting(other))), grpc::UNAVAILABLE);
  const ProcessResult mismatch = run_command(
      root_ / "second", {"--listen", "127.0.0.1:0", "--tls-cert", own, "--tls-key", other});
  EXPECT_EQ(mismatch.exit_code, 1);
  EXPECT_THAT(mismatch.err, HasSubstr("is not the key of"));
}

TEST_F(Rpc, AFullDiskIsRetriedAndLosesNothing) {
  add_units(1);
  const LiveServer server(folder_.root());
  const Connection connection(server.address);
  TestHost host = connection.join("ada");
  v1::SyncResponse sync;
  ASSERT_TRUE(connection.call(host.token, host.sync_request(1), sync).ok());
  const v1::ReportRequest request = host.finish(sync.leases().at(0).id(), tiny_result());
  v1::ReportResponse response;
  // The first limit stops the upload's own file, the second only the database's log.
  for (const rlim_t bytes : {rlim_t{100}, rlim_t{8192}, RLIM_INFINITY}) {
    const rlimit limit{bytes, RLIM_INFINITY};
    ASSERT_EQ(prlimit(server.process.pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
    EXPECT_EQ(connection.call(host.token, request, response).error_code(),
              bytes == RLIM_INFINITY ? grpc::OK : grpc::UNAVAILABLE);
  }
  connection.wait_until_all_is_checked();
  EXPECT_EQ(connection.status().projects(0).units().done(), 1);
  EXPECT_THAT(store::all_faults(folder_), IsEmpty());
}

class RpcUnderLoad : public Rpc {
 protected:
  void join_fleet(const LiveServer& server) {
    for (int i = 0; i < 4; ++i) fleet_.push_back(Connection(server.address).join("rig"));
  }

  // The fleet works until a call fails. `strike` comes once some reports are acknowledged.
  void work_until(const LiveServer& server, const std::function<void()>& strike) {
    const Connection connection(server.address);
    const size_t enough = acknowledged_.size() + 1 + random_() % 12;
    std::condition_variable progress;
    std::atomic<bool> struck = false;
    std::vector<std::jthread> threads;
    for (TestHost& host : fleet_) {
      threads.emplace_back([&] {
        while (!struck) {
          const std::optional<uint64_t> lease = connection.lease_and_report(host, tiny_result());
          const std::scoped_lock lock(mutex_);
          if (lease) acknowledged_.emplace_back(host.id, static_cast<LeaseId>(*lease));
          progress.notify_one();
        }
      });
    }
    std::unique_lock lock(mutex_);
    EXPECT_TRUE(progress.wait_for(lock, 60s, [&] { return acknowledged_.size() >= enough; }));
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::microseconds(random_() % 5000));
    strike();
    struck = true;
  }

  void expect_all_accepted(const store::DataFolder& folder, size_t count) {
    const LiveServer server(folder.root());
    Connection(server.address).wait_until_all_is_checked();
    sqlite::Database db = folder.open();
    for (const auto& [host, lease] : std::span(acknowledged_).first(count)) {
      ASSERT_EQ(verdict_on(db, host, lease).state(), v1::Verdict::ACCEPTED) << number(lease);
    }
    EXPECT_THAT(store::all_faults(folder), IsEmpty());
  }

  std::mt19937_64 random_{1};
  std::vector<TestHost> fleet_;
  std::mutex mutex_;
  std::vector<std::pair<HostId, LeaseId>> acknowledged_;
};

TEST_F(RpcUnderLoad, AHundredKillsLoseNothingWhileAddAndExportRun) {
  add_units(20'000);
  join_fleet(LiveServer(folder_.root()));
  // The fleet has no results for these units.
  for (const char* action : {"create", "pause"}) {
    ASSERT_EQ(run_command(folder_.root(), {"project", action, "beside"}).exit_code, 0);
  }
  int added = 0;
  int exports = 0;
  const auto expect_success = [&](const std::vector<std::string>& words) {
    const ProcessResult result = run_command(folder_.root(), words);
    EXPECT_EQ(result.exit_code, 0) << words[0] << ": " << result.err;
  };
  {
    const std::jthread adder([&](const std::stop_token& stop) {
      for (v1::Unit unit = tiny_unit(); !stop.stop_requested(); ++added) {
        unit.mutable_samples()->mutable_data()->replace(0, 8, fmt::format("{:08}", added));
        write_unit_file(root_ / "next.unit", unit);
        expect_success({"add", "--project", "beside", root_ / "next.unit"});
      }
    });
    const std::jthread exporter([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++exports)
        expect_success({"export", "--project", "seti-like"});
    });
    for (int kill = 0; kill < 100; ++kill) {
      LiveServer server(folder_.root());
      work_until(server, [&] { server.process.signal(SIGKILL); });
    }
  }
  expect_all_accepted(folder_, acknowledged_.size());
  EXPECT_GT(std::min(added, exports), 1);
  EXPECT_EQ(folder_.open().integer("SELECT count(*) FROM units WHERE project_id = 2"), added);
  RecordProperty("acknowledged", static_cast<int>(acknowledged_.size()));
  RecordProperty("adds", added);
  RecordProperty("exports", exports);
}

TEST_F(RpcUnderLoad, SigtermDrains) {
  add_units(5000);
  LiveServer server(folder_.root());
  join_fleet(server);
  work_until(server, [&] { server.process.signal(SIGTERM); });
  EXPECT_EQ(server.process.wait().exit_code, 0);
  EXPECT_EQ(folder_.open().integer("SELECT count(*) FROM checks"), 0);
  expect_all_accepted(folder_, acknowledged_.size());
}

TEST_F(RpcUnderLoad, ABackupMadeWhileServingRestores) {
  add_units(20'000);
  const LiveServer server(folder_.root());
  join_fleet(server);
  const store::DataFolder copy(root_ / "backup");
  size_t before_backup = 0;
  work_until(server, [&] {
    std::unique_lock lock(mutex_);
    before_backup = acknowledged_.size();
    lock.unlock();
    const ProcessResult backup = run_command(folder_.root(), {"backup", copy.root()});
    EXPECT_EQ(backup.exit_code, 0) << backup.err;
  });
  EXPECT_EQ(run_command(folder_.root(), {"backup", copy.root()}).exit_code, 1);
  expect_all_accepted(copy, before_backup);

  // Hosts go on with their tokens and their pin.
  fleet_[0].session = 99;
  const LiveServer restored(copy.root());
  const Connection connection(restored.address, trusting(folder_.tls_identity()));
  EXPECT_TRUE(connection.lease_and_report(fleet_[0], tiny_result()));
}

TEST(RateLimiter, AllowsABurstThenItsRateForEachKey) {
  RateLimiter limiter(2, Seconds(5));
  const auto start = RateLimiter::Clock::now();
  const auto allowed = [&](const std::string& key, RateLimiter::Clock::duration after) {
    int count = 0;
    while (limiter.allow(key, 1, start + after)) ++count;
    return count;
  };
  EXPECT_EQ(allowed("a", 0s), 10);
  EXPECT_EQ(allowed("b", 0s), 10);
  EXPECT_EQ(allowed("a", 2s), 4);
  EXPECT_EQ(allowed("a", 1h), 10);
}

TEST(Peer, AnIpv6CustomerIsOneNetworkAndOnlyLoopbackIsLoopback) {
  EXPECT_EQ(peer_of("ipv4:192.0.2.1:5").network, "192.0.2.1");
  EXPECT_EQ(peer_of("ipv6:%5B::ffff:192.0.2.1%5D:5").network, "192.0.2.1");
  EXPECT_EQ(peer_of("ipv6:%5B2001:db8:0:1:2:3:4:5%5D:5").network, "2001:db8:0:1::/64");
  EXPECT_TRUE(peer_of("ipv4:127.0.1.1:5").loopback);
  EXPECT_TRUE(peer_of("ipv6:%5B::1%5D:5").loopback);
  EXPECT_FALSE(peer_of("ipv4:192.0.2.1:5").loopback);
  EXPECT_FALSE(peer_of("").loopback);
}

}  // namespace
}  // namespace chirpgrid::server
