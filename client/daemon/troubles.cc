#include "client/daemon/troubles.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/durations.h"
#include "common/text.h"

namespace chirpgrid {
namespace {

constexpr const char* kLastTroubleFact = "last trouble";

}  // namespace

void Troubles::note(const std::string& part, const std::string& text,
                    std::optional<Instant> retry_at) {
  // One fault comes in several wordings, and a hostile server could vary them without end.
  constexpr size_t kMaxLogged = 8;
  remember(part + ": " + text);
  const std::scoped_lock lock(mutex_);
  troubles_[part] = {text, retry_at};
  if (logged_.size() < kMaxLogged && logged_.insert(text).second) {
    spdlog::warn("{}: {}{}", part, text, retry_at ? " (will keep trying)" : "");
  }
}

bool Troubles::clear(const std::string& part) {
  const std::scoped_lock lock(mutex_);
  const auto trouble = troubles_.find(part);
  if (trouble == troubles_.end()) return false;
  logged_.erase(trouble->second.text);
  troubles_.erase(trouble);
  if (troubles_.empty()) logged_.clear();
  spdlog::info("{}: working again", part);
  return true;
}

std::vector<std::string> Troubles::describe() {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> lines;
  for (const auto& [part, trouble] : troubles_) {
    std::string& line = lines.emplace_back(part + ": " + trouble.text);
    if (trouble.retry_at)
      line += "; next try in " + duration_text(*trouble.retry_at - instant_now());
  }
  return lines;
}

void Troubles::remember(const std::string& text) {
  v1::SavedTrouble trouble;
  trouble.set_text(printable(text));
  trouble.set_met_unix_s(Duration(clock_().time_since_epoch()).count());
  store_.put_fact(kLastTroubleFact, trouble.SerializeAsString());
}

Troubles::Last Troubles::last() {
  v1::SavedTrouble trouble;
  trouble.ParseFromString(store_.fact(kLastTroubleFact));
  if (trouble.text().empty()) return {};
  const Duration age = clock_().time_since_epoch() - Duration(trouble.met_unix_s());
  return {trouble.text(), std::max(age, Duration::zero())};
}

}  // namespace chirpgrid
