#include "client/daemon/devices/known_answer.h"

#include "workunits/analysis.h"

namespace chirpgrid {

void check_known_answer(const Device& device, Searcher& searcher) {
  constexpr uint64_t kAuditSeed = 1;
  for (const Analysis* analysis : all_analyses()) {
    if (!device.has_analysis(analysis->name())) continue;
    KnownAnswer known = analysis->known_answer(device.is_gpu());
    const std::unique_ptr<LoadedUnit> unit = analysis->load(std::move(known.unit));
    const std::string result = searcher.search(*unit, {}).value();
    if (const auto missed = known.find_missed(result)) {
      throw DeviceError("it missed the " + *missed + " in the known-answer unit");
    }
    if (const auto fault = unit->audit(result, kAuditSeed, std::nullopt)) {
      throw DeviceError("it got the known-answer unit wrong: " + *fault);
    }
  }
}

}  // namespace chirpgrid
