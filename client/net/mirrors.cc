#include "client/net/mirrors.h"

#include <curl/curl.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "client/net/ip_network.h"
#include "client/net/proxy.h"
#include "client/state/sample_folder.h"
#include "common/text.h"
#include "common/version.h"
#include "workunits/unit_limits.h"

namespace chirpgrid {
namespace {

constexpr int kMaxMirrorsOfALease = 8;
constexpr size_t kMaxMirrorRecords = 256;

// A sample's URL ends in XX/SHA256. What stands before that is the same for a whole mirror.
std::string mirror_of(const std::string& url) {
  const size_t last_slash = url.rfind('/');
  return url.substr(0, url.substr(0, last_slash).rfind('/'));
}

}  // namespace

// Plain GETs, with no cookies and no credentials, over connections that are kept.
class HttpSession {
 public:
  explicit HttpSession(Mirrors::Reach reach) {
    if (!curl_) throw std::runtime_error("libcurl does not start");
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_REDIR_PROTOCOLS_STR, "http,https");
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_MAXREDIRS, 3L);
    set(CURLOPT_FAILONERROR, 1L);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_USERAGENT, fmt::format("gpuclient/{}", version()).c_str());
    set(CURLOPT_CONNECTTIMEOUT, 10L);
    set(CURLOPT_LOW_SPEED_LIMIT, 2000L);  // Bytes a second,
    set(CURLOPT_LOW_SPEED_TIME, 15L);     // for this many seconds.
    set(CURLOPT_WRITEFUNCTION, &take_bytes);
    set(CURLOPT_WRITEDATA, &transfer_);
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFOFUNCTION, &should_stop);
    set(CURLOPT_XFERINFODATA, &transfer_);
    if (reach == Mirrors::Reach::kPublicAddresses) {
      set(CURLOPT_OPENSOCKETFUNCTION, &open_public_socket);
      set(CURLOPT_OPENSOCKETDATA, &transfer_);
    }
  }

  struct Transfer {
    uint64_t max_bytes = 0;
    std::stop_token stop;
    std::string body;
    std::string failure;  // Empty on success.
  };

  Transfer get(const std::string& url, uint64_t max_bytes, const std::stop_token& stop) {
    transfer_ = {max_bytes, stop, "", ""};
    set(CURLOPT_TIMEOUT, 600L * usual_units_in(max_bytes));
    CURLcode outcome = curl_easy_setopt(curl_.get(), CURLOPT_URL, url.c_str());
    if (outcome == CURLE_OK) outcome = curl_easy_perform(curl_.get());
    if (outcome == CURLE_OK) {
      transfer_.failure.clear();
    } else if (outcome == CURLE_HTTP_RETURNED_ERROR) {
      long status = 0;
      curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
      transfer_.failure = fmt::format("HTTP status {}", status);
    } else if (transfer_.failure.empty()) {
      transfer_.failure = curl_easy_strerror(outcome);
    }
    return std::move(transfer_);
  }

  // Of the last transfer. Behind a local proxy, a mirror may be anywhere.
  [[nodiscard]] bool was_local() const {
    const char* peer = nullptr;
    const char* url = nullptr;
    curl_easy_getinfo(curl_.get(), CURLINFO_PRIMARY_IP, &peer);
    curl_easy_getinfo(curl_.get(), CURLINFO_EFFECTIVE_URL, &url);
    return peer != nullptr && url != nullptr && is_local_address(peer, attached_networks()) &&
           proxy_variable_for(first_match(url, "://(\\[[^]]*]|[^:/]*)")).empty();
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    const CURLcode outcome = curl_easy_setopt(curl_.get(), option, value);
    if (outcome == CURLE_OK) return;
    throw std::runtime_error(fmt::format("libcurl: {}", curl_easy_strerror(outcome)));
  }

  static size_t take_bytes(char* bytes, size_t /*one*/, size_t count, void* data) {
    auto& transfer = *static_cast<Transfer*>(data);
    transfer.body.append(bytes, count);
    if (transfer.body.size() <= transfer.max_bytes) return count;
    transfer.failure = "its copy is too long";
    return 0;
  }

  static int should_stop(void* data, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    return static_cast<Transfer*>(data)->stop.stop_requested() ? 1 : 0;
  }

  // This sees each address that is dialled, so neither a name nor a redirect gets past it.
  static curl_socket_t open_public_socket(void* data, curlsocktype, curl_sockaddr* peer) {
    sockaddr_storage address{};
    std::memcpy(&address, &peer->addr, std::min<size_t>(peer->addrlen, sizeof address));
    if (is_public_address(address)) {
      return socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol);
    }
    static_cast<Transfer*>(data)->failure = "its address is not public (see --mirrors)";
    return CURL_SOCKET_BAD;
  }

  Transfer transfer_;
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), curl_easy_cleanup};
};

Mirrors::Mirrors(Reach reach) : http_(std::make_unique<HttpSession>(reach)) {}

Mirrors::~Mirrors() = default;

Mirrors::Download Mirrors::fetch(const v1::Lease& lease, Instant now, const std::stop_token& stop) {
  Download download;
  for (int i = 0; i < std::min(lease.samples_urls_size(), kMaxMirrorsOfALease); ++i) {
    const std::string& url = lease.samples_urls(i);
    const std::string mirror = mirror_of(url);
    const auto record = failing_.find(mirror);
    if (record != failing_.end() && now < record->second.rests_until) continue;

    auto transfer =
        http_->get(url, std::min<uint64_t>(lease.samples_size_bytes(), kMaxUnitSampleBytes), stop);
    download.traffic_bytes += transfer.body.size();
    if (http_->was_local()) download.local_bytes += transfer.body.size();
    if (stop.stop_requested()) break;
    if (transfer.failure.empty() && are_samples_of(lease, transfer.body)) {
      failing_.erase(mirror);
      download.samples = std::move(transfer.body);
      break;
    }
    note_failure(mirror, transfer.failure.empty() ? "its copy is damaged" : transfer.failure, now);
  }
  return download;
}

void Mirrors::note_failure(const std::string& mirror, const std::string& cause, Instant now) {
  if (failing_.size() >= kMaxMirrorRecords) failing_.clear();
  Record& record = failing_[mirror];
  if (++record.failures_in_a_row >= kFailuresBeforeRest) record.rests_until = now + kRest;
  if (record.failures_in_a_row == kFailuresBeforeRest) {
    spdlog::warn("the mirror {} keeps failing, and is tried only every {} minutes: {}", mirror,
                 kRest.count(), cause);
  } else {
    spdlog::debug("the mirror {} failed: {}", mirror, cause);
  }
}

}  // namespace chirpgrid
