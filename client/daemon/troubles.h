#pragma once

#include <spdlog/spdlog.h>

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "client/state/state_store.h"
#include "client/state/threads.h"
#include "common/durations.h"
#include "common/text.h"

namespace chirpgrid {

// What holds the daemon up, by the part that met it. Each trouble is logged when it starts and
// when it ends, however often it is met. Any thread may call.
class Troubles {
 public:
  using Clock = std::function<std::chrono::system_clock::time_point()>;
  struct Last {
    std::string text;  // Empty if there has been none.
    Duration age{0};
  };

  Troubles(StateStore& store, Clock clock) : store_(store), clock_(std::move(clock)) {}

  void note(const std::string& part, const std::string& text,
            std::optional<Instant> retry_at = {}) {
    // One fault comes in several wordings, and a hostile server could vary them without end.
    constexpr size_t kMaxLogged = 8;
    remember(part + ": " + text);
    const std::scoped_lock lock(mutex_);
    troubles_[part] = {text, retry_at};
    if (logged_.size() < kMaxLogged && logged_.insert(text).second) {
      spdlog::warn("{}: {}{}", part, text, retry_at ? " (will keep trying)" : "");
    }
  }

  // Whether the part had a trouble.
  bool clear(const std::string& part) {
    const std::scoped_lock lock(mutex_);
    const auto trouble = troubles_.find(part);
    if (trouble == troubles_.end()) return false;
    logged_.erase(trouble->second.text);
    troubles_.erase(trouble);
    if (troubles_.empty()) logged_.clear();
    spdlog::info("{}: working again", part);
    return true;
  }

  std::vector<std::string> describe() {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> lines;
    for (const auto& [part, trouble] : troubles_) {
      std::string& line = lines.emplace_back(part + ": " + trouble.text);
      if (trouble.retry_at)
        line += "; next try in " + duration_text(*trouble.retry_at - instant_now());
    }
    return lines;
  }

  // The last trouble is saved, for an owner who looks later. `note` calls this, and so does
  // whatever meets one that is over at once, such as a worker's crash.
  void remember(const std::string& text) {
    v1::SavedTrouble trouble;
    trouble.set_text(printable(text));
    trouble.set_met_unix_s(Duration(clock_().time_since_epoch()).count());
    store_.put_fact(kLastTroubleFact, trouble.SerializeAsString());
  }

  Last last() {
    v1::SavedTrouble trouble;
    trouble.ParseFromString(store_.fact(kLastTroubleFact));
    if (trouble.text().empty()) return {};
    const Duration age = clock_().time_since_epoch() - Duration(trouble.met_unix_s());
    return {trouble.text(), std::max(age, Duration::zero())};
  }

 private:
  static constexpr const char* kLastTroubleFact = "last trouble";

  struct Trouble {
    std::string text;
    std::optional<Instant> retry_at;
  };

  StateStore& store_;
  Clock clock_;
  std::mutex mutex_;
  std::map<std::string, Trouble> troubles_;
  std::set<std::string> logged_;  // Since there was last no trouble.
};

}  // namespace chirpgrid
