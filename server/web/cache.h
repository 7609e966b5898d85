#pragma once

#include <list>
#include <string>
#include <unordered_map>

#include "server/base/records.h"

namespace chirpgrid::server::web {

// Values that last a while. When it is full, the oldest go. For one thread.
template <class Value>
class Cache {
 public:
  using Clock = std::chrono::steady_clock;

  Cache(size_t max_bytes, Seconds lifetime) : max_bytes_(max_bytes), lifetime_(lifetime) {}

  // Null if there is none. It is good until the next call.
  const Value* find(const std::string& key, Clock::time_point now = Clock::now()) {
    while (!entries_.empty() && now - entries_.front().made_at >= lifetime_) drop_oldest();
    const auto found = values_.find(key);
    return found == values_.end() ? nullptr : &found->second;
  }

  void add(const std::string& key, Value value, size_t size_bytes,
           Clock::time_point now = Clock::now()) {
    if (!values_.try_emplace(key, std::move(value)).second) return;
    entries_.push_back({key, size_bytes + 2 * key.size() + sizeof(Value), now});
    size_bytes_ += entries_.back().size_bytes;
    while (size_bytes_ > max_bytes_) drop_oldest();
  }

 private:
  struct Entry {
    std::string key;
    size_t size_bytes = 0;
    Clock::time_point made_at;
  };

  void drop_oldest() {
    size_bytes_ -= entries_.front().size_bytes;
    values_.erase(entries_.front().key);
    entries_.pop_front();
  }

  size_t max_bytes_;
  Seconds lifetime_;
  size_t size_bytes_ = 0;
  std::list<Entry> entries_;
  std::unordered_map<std::string, Value> values_;
};

}  // namespace chirpgrid::server::web
