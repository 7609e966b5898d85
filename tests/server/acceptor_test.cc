#include "server/rpc/acceptor.h"

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>

#include <cstring>
#include <future>

namespace chirpgrid::server {
namespace {

constexpr const char* kOutsideAddress = "192.0.2.1";

sockaddr_in socket_address(const char* host, int port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  inet_pton(AF_INET, host, &address.sin_addr);
  return address;
}

// Gives this thread a network of its own, in which it also has kOutsideAddress.
bool enter_private_network() {
  if (unshare(CLONE_NEWNET) != 0) return false;
  const Socket control(::socket(AF_INET, SOCK_DGRAM, 0));
  ifreq up{};
  std::strcpy(up.ifr_name, "lo");
  up.ifr_flags = IFF_UP;
  ifreq alias{};
  std::strcpy(alias.ifr_name, "lo:1");
  const sockaddr_in outside = socket_address(kOutsideAddress, 0);
  std::memcpy(&alias.ifr_addr, &outside, sizeof(outside));
  return ioctl(control.get(), SIOCSIFFLAGS, &up) == 0 &&
         ioctl(control.get(), SIOCSIFADDR, &alias) == 0;
}

bool is_admitted_as_tls(const char* host, char first_byte) {
  ListeningSockets listening = listen_on("0.0.0.0:0");
  std::promise<bool> admitted;
  Connections connections;
  const Acceptor acceptor(std::move(listening.sockets), {}, connections,
                          [&](int descriptor, bool tls) {
                            const Socket closed(descriptor);
                            admitted.set_value(tls);
                          });
  const Socket caller(::socket(AF_INET, SOCK_STREAM, 0));
  const sockaddr_in address = socket_address(host, listening.port);
  if (::connect(caller.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0) {
    throw std::runtime_error("cannot connect");
  }
  ::send(caller.get(), &first_byte, 1, MSG_NOSIGNAL);
  return admitted.get_future().get();
}

TEST(Acceptor, OnlyLoopbackMaySpeakPlainText) {
  std::async(std::launch::async, [] {
    if (!enter_private_network()) GTEST_SKIP() << "no right to make a network namespace";
    EXPECT_FALSE(is_admitted_as_tls("127.0.0.1", 'P'));
    EXPECT_TRUE(is_admitted_as_tls("127.0.0.1", 0x16));
    EXPECT_TRUE(is_admitted_as_tls(kOutsideAddress, 'P'));
  }).get();
}

}  // namespace
}  // namespace chirpgrid::server
