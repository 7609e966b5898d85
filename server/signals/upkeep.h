// Keeps the signals in step with the standing results. The scheduler only queues the units that
// change. Any number of programs may work on that queue at once.

#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <thread>

#include "server/store/committer.h"
#include "server/store/folder/data_folder.h"

namespace chirpgrid::server {

// On return, the signals reflect every result that stood when it was called. If a unit is damaged,
// it does the others and then throws.
void update_signals(const store::DataFolder& folder);

// The same, but it returns a line for each unit whose signals cannot be found. Trouble with the
// database or the disk is thrown, since any number of signals may then be missing.
std::set<std::string> catch_up_signals(const store::DataFolder& folder);

// Updates them once a second, until it is destroyed. It writes through the server's committer,
// whose cache SQLite would empty at each commit of another connection.
class SignalKeeper {
 public:
  SignalKeeper(const store::DataFolder& folder, store::Committer& committer,
               std::function<void(std::string_view)> log_error);

 private:
  std::jthread thread_;
};

}  // namespace chirpgrid::server
