#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <mutex>
#include <optional>

namespace chirpgrid {

// The plans or tables of one kind of transform, by length, which is a power of two. Each is made
// when it is first wanted, and any thread may use it.
template <class Plan>
class FftPlans {
 public:
  using MakePlan = Plan (*)(size_t length);

  explicit FftPlans(MakePlan make_plan) : make_plan_(make_plan) {}

  const Plan& get(size_t length) {
    Entry& entry = entries_.at(std::bit_width(length));
    std::call_once(entry.made, [&] { entry.plan = make_plan_(length); });
    return *entry.plan;
  }

 private:
  struct Entry {
    std::once_flag made;
    std::optional<Plan> plan;
  };

  MakePlan make_plan_;
  std::array<Entry, 32> entries_;
};

}  // namespace chirpgrid
