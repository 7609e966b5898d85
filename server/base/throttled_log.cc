#include "server/base/throttled_log.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cctype>

namespace chirpgrid::server {
namespace {

constexpr std::chrono::seconds kQuietSpan{10};
constexpr size_t kMaxKindsAtOnce = 100;  // In case some message varies in its other words too.

std::string kind_of_message(std::string_view message) {
  const auto is_digit = [](unsigned char letter) { return std::isdigit(letter) != 0; };
  std::string kind;
  while (!message.empty()) {
    const std::string_view word = message.substr(0, message.find(' '));
    if (std::ranges::none_of(word, is_digit)) kind += word;
    kind += ' ';
    message.remove_prefix(std::min(word.size() + 1, message.size()));
  }
  return kind;
}

}  // namespace

bool LogThrottle::admits(std::string_view message, TimePoint now) {
  std::string kind = kind_of_message(message);
  const std::scoped_lock lock(mutex_);
  std::erase_if(quiet_until_, [now](const auto& entry) { return entry.second <= now; });
  return quiet_until_.size() < kMaxKindsAtOnce &&
         quiet_until_.try_emplace(std::move(kind), now + kQuietSpan).second;
}

void log_recurring_error(std::string_view message) {
  static LogThrottle throttle;
  if (throttle.admits(message, std::chrono::steady_clock::now())) spdlog::error("{}", message);
}

}  // namespace chirpgrid::server
