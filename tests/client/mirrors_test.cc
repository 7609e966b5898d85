// tests/deploy/test_mirrors.py has the tests against nginx.

#include <arpa/inet.h>
#include <gtest/gtest.h>

#include "client/net/ip_network.h"
#include "client/net/mirrors.h"
#include "common/crypto.h"
#include "tests/support/temp_folder.h"

namespace chirpgrid {
namespace {

bool is_public_text(const char* text) {
  sockaddr_storage address{};
  if (inet_pton(AF_INET, text, &reinterpret_cast<sockaddr_in&>(address).sin_addr) == 1) {
    address.ss_family = AF_INET;
  } else {
    EXPECT_EQ(inet_pton(AF_INET6, text, &reinterpret_cast<sockaddr_in6&>(address).sin6_addr), 1);
    address.ss_family = AF_INET6;
  }
  return is_public_address(address);
}

TEST(Mirrors, TellPublicAddressesFromLocalOnes) {
  for (const char* text : {"9.255.255.255", "11.0.0.0", "172.15.255.255", "172.32.0.0",
                           "100.128.0.0", "223.255.255.255", "2001:db8::1"}) {
    EXPECT_TRUE(is_public_text(text)) << text;
  }
  for (const char* text :
       {"0.0.0.0", "127.1.2.3", "10.0.0.1", "172.16.0.0", "172.31.255.255", "192.168.0.1",
        "169.254.1.1", "100.64.0.1", "224.0.0.1", "255.255.255.255", "::", "::1", "fe80::1",
        "fd00::1", "::ffff:127.0.0.1", "64:ff9b::10.0.0.1"}) {
    EXPECT_FALSE(is_public_text(text)) << text;
  }
}

// Else a server could learn whether a file has the content that it guessed.
TEST(Mirrors, ReadNoLocalFile) {
  TempFolder folder;
  const std::string content = "a private file";
  const std::string hash = sha256_hex(content);
  v1::Lease lease;
  lease.set_samples_size_bytes(content.size());
  for (size_t digit = 0; digit < hash.size(); digit += 2) {
    lease.mutable_samples_sha256()->push_back(
        static_cast<char>(std::stoi(hash.substr(digit, 2), nullptr, 16)));
  }
  const std::string path = folder.write("private", content);
  for (const char* scheme : {"file://", "FILE://", "file:"}) lease.add_samples_urls(scheme + path);

  const Mirrors::Download download = Mirrors(Mirrors::Reach::kAnyAddress).fetch(lease, {}, {});
  EXPECT_EQ(download.samples, std::nullopt);
  EXPECT_EQ(download.traffic_bytes, 0);
}

}  // namespace
}  // namespace chirpgrid
