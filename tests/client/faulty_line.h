#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "client/net/server.h"
#include "client/state/threads.h"

namespace chirpgrid {

// The line to a real server, with a tap on it and faults on request.
class FaultyLine : public Server {
 public:
  explicit FaultyLine(const std::string& address)
      : server_(connect_to_server(JoinAddress(address))) {}

  // Each of these counts down.
  std::atomic<int> registers_to_lose = 0;
  std::atomic<int> syncs_to_lose = 0;  // Of those that bring leases.
  std::atomic<int> reports_to_lose = 0;
  std::atomic<int> reports_to_refuse = 0;
  std::atomic<int> downloads_to_damage = 0;

  std::atomic<bool> crosses_internet = false;

  Guarded<std::vector<v1::SyncRequest>> syncs;
  Guarded<std::vector<uint64_t>> leases;  // In every reply, lost or not.
  Guarded<std::vector<v1::ReportRequest>> reports;
  std::atomic<int> downloads = 0;

  [[nodiscard]] bool is_local() const override { return !crosses_internet && server_->is_local(); }

  v1::RegisterResponse call(const CallContext& context,
                            const v1::RegisterRequest& request) override {
    return unless_lost(registers_to_lose, server_->call(context, request));
  }

  v1::SyncResponse call(const CallContext& context, const v1::SyncRequest& request) override {
    syncs.change([&](auto& all) { all.push_back(request); });
    const v1::SyncResponse response = server_->call(context, request);
    for (const v1::Lease& lease : response.leases()) {
      leases.change([&](auto& all) { all.push_back(lease.id()); });
    }
    return response.leases().empty() ? response : unless_lost(syncs_to_lose, response);
  }

  v1::GetSamplesResponse call(const CallContext& context,
                              const v1::GetSamplesRequest& request) override {
    v1::GetSamplesResponse response = server_->call(context, request);
    ++downloads;
    if (strikes(downloads_to_damage)) response.mutable_data()->at(100) ^= 1;
    return response;
  }

  v1::ReportResponse call(const CallContext& context, const v1::ReportRequest& request) override {
    if (strikes(reports_to_refuse))
      throw ServerError(ServerError::Kind::kTryAgain, "the disk is full");
    const v1::ReportResponse response = server_->call(context, request);
    reports.change([&](auto& all) { all.push_back(request); });
    return unless_lost(reports_to_lose, response);
  }

  v1::ManageAccountResponse call(const CallContext& context,
                                 const v1::ManageAccountRequest& request) override {
    return server_->call(context, request);
  }

  v1::GetLeaderboardResponse call(const CallContext& context,
                                  const v1::GetLeaderboardRequest& request) override {
    return server_->call(context, request);
  }

 private:
  static bool strikes(std::atomic<int>& faults_left) {
    return faults_left > 0 && faults_left-- > 0;
  }

  template <class Response>
  static Response unless_lost(std::atomic<int>& to_lose, Response response) {
    if (strikes(to_lose)) throw ServerError(ServerError::Kind::kTryAgain, "the reply was lost");
    return response;
  }

  std::unique_ptr<Server> server_;
};

}  // namespace chirpgrid
