#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace chirpgrid {

// A few large objects that many threads use in turn.
template <class Object>
class Pool {
 public:
  explicit Pool(size_t count) : objects_(count) {
    for (Object& object : objects_) free_.push_back(&object);
  }

  // Waits for one, and gives it back when the pointer goes. The pool must outlive that.
  std::unique_ptr<Object, std::function<void(Object*)>> borrow() {
    std::unique_lock lock(mutex_);
    returned_.wait(lock, [this] { return !free_.empty(); });
    Object* object = free_.back();
    free_.pop_back();
    return {object, [this](Object* used) {
              const std::scoped_lock returning(mutex_);
              free_.push_back(used);
              returned_.notify_one();
            }};
  }

 private:
  std::vector<Object> objects_;
  std::vector<Object*> free_;
  std::mutex mutex_;
  std::condition_variable returned_;
};

}  // namespace chirpgrid
