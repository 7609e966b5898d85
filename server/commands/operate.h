// The operator's commands that change something. They work on the data folder, whether or not the
// server runs, so no call over the network can do what they do.

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "server/base/context.h"
#include "server/management/restore.h"
#include "server/store/work/projects.h"
#include "server/store/writer.h"

namespace chirpgrid::server {

class Operator {
 public:
  explicit Operator(const store::DataFolder& folder) : writer_(folder) { finish_restore(folder); }

  // Runs `step` in a transaction of its own.
  void run(const std::function<void(const Context&)>& step) {
    const Policy policy;
    writer_.transact([&] { step(live_context(db(), policy)); });
  }

  sqlite::Database& db() { return writer_.db(); }

 private:
  store::Writer writer_;
};

// One project, or all for an empty name. Throws Refusal.
inline std::vector<Project> chosen_projects(sqlite::Database& db, const std::string& name) {
  return name.empty() ? store::all_projects(db) : std::vector{store::project_named(db, name)};
}

}  // namespace chirpgrid::server
