#pragma once

#include <chrono>
#include <filesystem>
#include <stop_token>
#include <string>
#include <string_view>

#include "common/sqlite.h"
#include "server/base/records.h"
#include "server/web/http/http.h"

namespace chirpgrid::server::web {

// The statistics files that BOINC's credit sites read. They are written when somebody asks, and
// kept for a hundred times as long as that took, from a minute to an hour. For one thread.
class StatsFiles {
 public:
  // A stop cuts the writing short, with a Refusal.
  StatsFiles(std::filesystem::path folder, std::stop_token stop)
      : folder_(std::move(folder)), stop_(std::move(stop)) {}

  // Sets the response's file and ETag.
  void offer(sqlite::Database& db, std::string_view name, Time now, Response& response);

 private:
  std::filesystem::path folder_;
  std::stop_token stop_;
  std::string edition_;  // Empty until the files are written.
  std::chrono::steady_clock::time_point written_at_;
  Seconds lifetime_{};
};

}  // namespace chirpgrid::server::web
