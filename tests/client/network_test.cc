// gpuclient on networks that are not plain: proxies, local names, IPv6, no root certificates.

#include <netdb.h>

#include <map>

#include "client/net/ip_network.h"
#include "client/net/proxy.h"
#include "client/net/server.h"
#include "common/files.h"
#include "common/text.h"
#include "tests/client/test_proxy.h"
#include "tests/client/test_server.h"
#include "tests/end_to_end/programs.h"

namespace chirpgrid {
namespace {

using testing::HasSubstr;

// As "ADDRESS CREDENTIALS", or empty.
std::string proxy_of(const std::string& host, const std::map<std::string, std::string>& variables) {
  const auto proxy = proxy_for(host, [&](const char* name) {
    return variables.contains(name) ? variables.at(name).c_str() : nullptr;
  });
  return proxy ? proxy->address + ' ' + proxy->credentials : "";
}

TEST(ProxyRules, R30TheyAreCurls) {
  const std::string host = "grid.example.org";
  EXPECT_EQ(proxy_of(host, {}), "");
  EXPECT_EQ(proxy_of(host, {{"HTTPS_PROXY", "a:3128"}, {"https_proxy", ""}}), "a:3128 ");
  EXPECT_EQ(proxy_of(host, {{"HTTPS_PROXY", "a:1"}, {"https_proxy", "http://b/"}}), "b:1080 ");
  EXPECT_EQ(proxy_of(host, {{"ALL_PROXY", "ada:p%40ss@[::1]:80"}}), "[::1]:80 ada:p@ss");
  const auto exempts = [](const char* list, const std::string& name) {
    return proxy_of(name, {{"https_proxy", "a:1"}, {"NO_PROXY", list}}).empty();
  };
  for (const char* list : {"*", "example.org", "x, .Example.ORG", "x grid.example.org."}) {
    EXPECT_TRUE(exempts(list, host)) << list;
  }
  for (const char* list : {"", ",", "ample.org", "grid", "10.0.0.0/8"})
    EXPECT_FALSE(exempts(list, host)) << list;
  EXPECT_TRUE(exempts("10.0.0.0/9", "10.127.0.1"));
  EXPECT_FALSE(exempts("10.0.0.0/9,0.1", "10.128.0.1"));
  EXPECT_TRUE(exempts("fd00::/8", "[fd00::2]"));
  for (const char* unusable : {"socks5://ada:secret@a:1", "https://a:1", "ada:secret@a:port"}) {
    EXPECT_THAT(
        [&] {
          proxy_of(host, {{"ALL_PROXY", unusable}});
        },
        testing::ThrowsMessage<std::runtime_error>(
            testing::AllOf(HasSubstr("ALL_PROXY"), testing::Not(HasSubstr("secret")))));
  }
}

TEST(LocalAddresses, R29AreOnTheLanButNotBeyondAVpn) {
  const std::vector<AttachedNetwork> attached{{*IpNetwork::parse("2001:db8:1::7/64")},
                                              {*IpNetwork::parse("192.0.2.7/25")},
                                              {*IpNetwork::parse("10.8.0.2/24"), true}};
  for (const char* near : {"127.0.0.1", "::1", "192.168.1.5", "10.0.0.5", "172.31.0.1",
                           "192.0.2.127", "2001:db8:1::9", "::ffff:192.168.1.5"}) {
    EXPECT_TRUE(is_local_address(near, attached)) << near;
  }
  for (const char* far :
       {"192.0.2.128", "2001:db8:2::9", "10.8.0.1", "100.64.0.1", "172.32.0.1", ""}) {
    EXPECT_FALSE(is_local_address(far, attached)) << far;
  }
  EXPECT_TRUE(std::ranges::any_of(attached_networks(), [](const AttachedNetwork& own) {
    return own.network.contains(*IpNetwork::parse("127.255.0.1")) &&
           !own.network.contains(*IpNetwork::parse("126.0.0.1"));
  }));
}

class Network : public testing::Test {
 protected:
  // `host` takes the place of the server's address.
  ProcessResult run(std::vector<std::string> words, const std::string& host,
                    std::vector<std::string> variables) {
    words.insert(words.begin(), "gpuclient");
    words.insert(words.end(), {"--device", "cpu", "--data-dir", folder / "data", "--server",
                               host + ':' + port + pin});
    variables.push_back("LD_PRELOAD=" + built_program("fake_resolver_for_tests.so"));
    variables.emplace_back("ASAN_OPTIONS=verify_asan_link_order=0");
    return run_ours(std::move(words), std::move(variables));
  }

  // The user's own proxy must not be reached.
  static void SetUpTestSuite() {
    for (const char* name : {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "http_proxy",
                             "no_proxy", "NO_PROXY"}) {
      unsetenv(name);
    }
  }

  TestServer server{{"--public-address", "localhost:1", "--open-sign-up"}};
  std::string port = first_match(server.address, ":([0-9]+)$");
  std::string pin = first_match(server.join_line(), "(#sha256=[0-9a-f]+)");
  TempFolder folder;
};

TEST_F(Network, R30AUnitGoesThroughAProxyWithNoScheme) {
  const TestProxy proxy(leading_number(port));
  server.add_tiny(1);
  const ProcessResult work = run({"--exit-when-idle"}, "grid.test",
                                 {"HTTPS_PROXY=ada:p%40ss@" + proxy.address, "no_proxy=rid.test"});
  ASSERT_EQ(work.exit_code, 0) << work.err;
  EXPECT_EQ(server.units("done"), 1);
  EXPECT_THAT(proxy.requests.get(), HasSubstr("CONNECT grid.test:" + port));
  EXPECT_THAT(proxy.requests.get(), HasSubstr("Basic YWRhOnBAc3M="));
  server.kill();
  expect_refusal(run({"leaderboard"}, "grid.test", {"HTTPS_PROXY=" + proxy.address}), 1,
                 "through the proxy " + proxy.address + " (HTTPS_PROXY)");
}

TEST_F(Network, R30ALocalNameIsResolvedByTheSystem) {
  const TestProxy proxy(leading_number(port));
  const ProcessResult board =
      run({"leaderboard"}, "grid.local", {"https_proxy=" + proxy.address, "NO_PROXY=.local"});
  EXPECT_EQ(board.exit_code, 0) << board.err;
  EXPECT_EQ(proxy.requests.get(), "");
}

TEST_F(Network, R30APinNeedsNoRootCertificates) {
  const std::vector<std::string> no_roots{"GRPC_DEFAULT_SSL_ROOTS_FILE_PATH=" +
                                          folder.write("roots.pem", "none\n").string()};
  const ProcessResult board = run({"leaderboard"}, "127.0.0.1", no_roots);
  EXPECT_EQ(board.exit_code, 0) << board.err;
  pin = "#sha256=" + std::string(64, '0');
  expect_refusal(run({"leaderboard"}, "127.0.0.1", no_roots), 1, "is not the one");
}

TEST_F(Network, R29AServerIsLocalByTheAddressThatAnswers) {
  // To the resolver this is 127.0.0.1, but to a join address it is a name like any other.
  const auto line = connect_to_server(JoinAddress("127.1:" + port + pin));
  EXPECT_FALSE(line->is_local());
  line->call({}, v1::GetLeaderboardRequest());
  EXPECT_TRUE(line->is_local());

  if (system_file("/proc/net/if_inet6").empty()) GTEST_SKIP() << "this machine has no IPv6";
  server.kill();
  server.address = "[::1]:0";
  server.restart();
  const auto ipv6_line = connect_to_server(JoinAddress(server.address + pin));
  ipv6_line->call({}, v1::GetLeaderboardRequest());
  EXPECT_TRUE(ipv6_line->is_local());
}

TEST_F(Network, R30MetricsAreServedOnIpv6AndByDefaultOnLoopback) {
  const bool has_ipv6 = !system_file("/proc/net/if_inet6").empty();
  for (const auto& [flag, host] : {std::pair("0", "127.0.0.1"), {"[::1]:0", "::1"}}) {
    if (flag[0] == '[' && !has_ipv6) GTEST_SKIP() << "this machine has no IPv6";
    TestProcess daemon({built_program("gpuclient"), "--device", "cpu", "--server", server.address,
                        "--metrics", flag});
    const std::string line = daemon.wait_for_log("metrics are at");
    EXPECT_THAT(line, HasSubstr(host));
    addrinfo* found = nullptr;
    ASSERT_EQ(getaddrinfo(host, first_match(line, ":([0-9]+)/metrics").c_str(), nullptr, &found),
              0);
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
    const OwnedDescriptor http(socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    ASSERT_EQ(connect(http.get(), found->ai_addr, found->ai_addrlen), 0);
    const std::string request = "GET /metrics HTTP/1.0\r\n\r\n";
    send(http.get(), request.data(), request.size(), 0);
    std::string page(1 << 16, '\0');
    ASSERT_GT(recv(http.get(), page.data(), page.size(), MSG_WAITALL), 0);
    EXPECT_THAT(page.c_str(), HasSubstr("\nchirpgrid_client_paused 0\n"));
  }
}

}  // namespace
}  // namespace chirpgrid
