#pragma once

#include <google/protobuf/message_lite.h>

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <string>

#include "server/accounts/invitations.h"
#include "server/leaderboard/leaderboards.h"
#include "server/rpc/connections.h"
#include "server/rpc/rate_limiter.h"
#include "server/store/committer.h"
#include "server/store/reader.h"
#include "server/validation/check_pool.h"

namespace chirpgrid::server {

// A call that has come in, apart from how it travels.
class Call {
 public:
  Call() = default;
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  virtual ~Call() = default;

  // Says whether the bytes are such a message.
  virtual bool parse(google::protobuf::MessageLite& request) = 0;
  // One of these ends the call.
  virtual void reply(const google::protobuf::MessageLite& response) = 0;
  virtual void fail(const std::exception_ptr& failure) = 0;

  Peer peer;
  std::string secret;
  size_t request_bytes = 0;
};

// The services' methods. Each applies the limits, hands the work to another thread and returns at
// once. If one throws, it has not ended the call.
class Handlers {
 public:
  using CallPointer = std::shared_ptr<Call>;

  Handlers(const store::DataFolder& folder, store::Committer& committer, CheckPool& checks,
           Leaderboards& leaderboards, const RateLimits& limits);

  void register_host(const CallPointer& call);
  void manage_account(const CallPointer& call);
  void sync(const CallPointer& call);
  void get_samples(const CallPointer& call);
  void report(const CallPointer& call);
  void get_status(const CallPointer& call);
  void get_leaderboard(const CallPointer& call);
  void get_history(const CallPointer& call);

  // For a call whose request has not been read. It runs `read_request`, on any thread, unless it
  // ends the call for want of a good host token.
  void check_token_first(const CallPointer& call, std::function<void()> read_request);

  // Each new connection must be shown to it.
  Connections& connections() { return connections_; }

 private:
  template <class Request>
  std::shared_ptr<Request> admit(Call& call, size_t max_bytes, double cost);
  template <class Step>
  void write(const CallPointer& call, Step step, bool queues_check = false);
  template <class Query>
  void read(store::Reader& reader, const CallPointer& call, Query query);

  void charge(RateLimiter& limiter, const Call& call, const std::string& key, double cost,
              std::string_view what) const;
  [[nodiscard]] Caller caller_of(const Call& call) const;
  void charge_account(const Call& call, AccountId account, double cost);
  Host admit_host(Host host, const Call& call, double cost);

  store::DataFolder folder_;
  store::Committer& committer_;
  CheckPool& checks_;
  Leaderboards& leaderboards_;
  bool limit_loopback_;
  RateLimiter address_calls_;
  RateLimiter account_calls_;
  RateLimiter address_signups_;
  RateLimiter all_signups_;
  RateLimiter address_joins_;
  std::atomic<size_t> waiting_bytes_ = 0;
  Connections connections_;
  store::Reader token_reader_;
  store::Reader samples_reader_;
  store::Reader status_reader_;  // It counts hosts, which is slow where there are millions.
  store::Reader board_reader_;
};

}  // namespace chirpgrid::server
