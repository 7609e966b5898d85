#include "client/daemon/devices/known_answer.h"

#include <future>

#include "workunits/analysis.h"

namespace chirpgrid {
namespace {

struct KnownUnit {
  std::unique_ptr<LoadedUnit> unit;
  decltype(KnownAnswer::find_missed) find_missed;
};

std::vector<KnownUnit> make_known_units(const Device& device) {
  std::vector<KnownUnit> units;
  for (const Analysis* analysis : all_analyses()) {
    if (!device.has_analysis(analysis->name())) continue;
    for (KnownAnswer& known : analysis->known_answers(!device.is_processor()))
      units.push_back({analysis->load(std::move(known.unit)), known.find_missed});
  }
  return units;
}

}  // namespace

void check_known_answer(const Device& device, const OpenSearcher& open) {
  constexpr uint64_t kAuditSeed = 1;
  auto units = std::async(std::launch::async, make_known_units, device);
  Searcher& searcher = open();
  for (const KnownUnit& known : units.get()) {
    const std::string result = searcher.search(*known.unit, {}).value();
    if (const auto missed = known.find_missed(result)) {
      throw DeviceError("it missed the " + *missed + " in the known-answer unit");
    }
    if (const auto fault = known.unit->audit(result, kAuditSeed, std::nullopt)) {
      throw DeviceError("it got the known-answer unit wrong: " + *fault);
    }
  }
}

}  // namespace chirpgrid
