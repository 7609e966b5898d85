// The operator's commands that change something. They work on the data folder, whether or not the
// server runs, so no call over the network can do what they do.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/base/context.h"
#include "server/store/writer.h"

namespace chirpgrid::server {

// One of the two is set.
struct BanTarget {
  std::optional<int64_t> account;
  std::optional<int64_t> host;
};

class Operator {
 public:
  explicit Operator(const store::DataFolder& folder);

  // Runs `step` in a transaction of its own.
  void run(const std::function<void(const Context&)>& step);

  void change_project(const std::string& name, const std::function<void(Project&)>& change);
  int64_t retry_parked(const std::string& project);

  // These two return the number of results that they recalled.
  int64_t recall(const DeviceFilter& filter, bool block);
  int64_t ban(const BanTarget& target, bool recall_results);
  void unban(const BanTarget& target);

 private:
  std::vector<HostId> set_banned(const BanTarget& target, bool banned);
  int64_t recall_all(const std::vector<ResultId>& results);

  store::Writer writer_;
};

// One project, or all for an empty name. Throws Refusal.
std::vector<Project> chosen_projects(sqlite::Database& db, const std::string& name);

}  // namespace chirpgrid::server
