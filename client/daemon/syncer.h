#pragma once

#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "client/daemon/devices/supervisor.h"
#include "client/daemon/membership.h"
#include "client/daemon/rules.h"
#include "client/daemon/shared_state.h"

namespace chirpgrid {

// What the server last said, and what holds the fetching back.
struct SyncView {
  v1::Account account;
  double host_credit = 0;
  std::map<std::string, std::string> why_no_work;  // By device.
  std::string limit;
};

// Tells the server what this host holds, and takes the leases and verdicts that it answers with.
// For one thread, but for `view`.
class Syncer {
 public:
  Syncer(SharedState& shared, const Supervisor& supervisor,
         std::function<v1::ClientStatus()> status)
      : shared_(shared), supervisor_(supervisor), status_(std::move(status)), membership_(shared) {}

  // Says whether a Sync was due. Throws what is worth another try.
  bool sync_if_due(const std::stop_token& stop);
  // When one will be due if nothing changes.
  [[nodiscard]] Instant next_due() const { return next_due_; }

  // Tells the server, if it answers within a second, that the devices have stopped.
  void report_stop(const v1::ClientStatus& last_status);

  SyncView view() const { return view_.get(); }

 private:
  FetchPlan plan(const std::vector<RunnerView>& workers, const Preferences& preferences);
  Instant due_time(const FetchPlan& plan, const Preferences& preferences, bool has_news);
  v1::SyncResponse exchange(v1::SyncRequest& request, const std::stop_token& stop);
  void apply(const v1::SyncRequest& request, const v1::SyncResponse& response);
  void note_waits(const v1::SyncRequest& request, const v1::SyncResponse& response);

  SharedState& shared_;
  const Supervisor& supervisor_;
  std::function<v1::ClientStatus()> status_;
  Membership membership_;
  Guarded<SyncView> view_;
  uint64_t unit_bytes_ = FetchBudget().unit_bytes;
  Instant last_sync_;
  Instant next_sync_;  // As the server asked.
  Instant next_due_;
  std::map<std::string, Instant> ask_again_at_;  // By device.
  uint32_t reports_told_ = 0;
  std::vector<std::string> projects_told_;
  std::string health_told_;
  Instant next_health_report_;
  bool server_is_dry_ = false;
  bool idle_logged_ = false;
  Instant limit_quiet_until_;
};

}  // namespace chirpgrid
