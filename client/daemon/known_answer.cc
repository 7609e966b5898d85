#include "client/daemon/known_answer.h"

#include <fmt/core.h>

#include "gpu/seti/search.h"
#include "workunits/seti/check/audit.h"
#include "workunits/seti/formats/result_file.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid {

void check_known_answer(const Device& device, Engine& engine) {
  UnitRecipe recipe;
  recipe.name = "known-answer";
  // A GPU has other kernels for the long transforms, and does a full-size unit in no time.
  if (device.is_gpu()) recipe.sample_count = 1 << 20;
  const std::vector<PlantedSignal> planted = one_signal_of_each_type(recipe);
  const PreparedUnit unit = prepare_unit(make_up_unit(recipe, planted));

  const v1::Result result = search_unit(unit, engine).value();
  for (const PlantedSignal& signal : planted) {
    if (find_planted(unit.plan, signal, result)) continue;
    throw DeviceError(
        fmt::format("it missed the {} in the known-answer unit", detection_type_name(signal.type)));
  }
  if (const auto fault = audit_result(unit, result, recipe.seed)) {
    throw DeviceError("it got the known-answer unit wrong: " + *fault);
  }
}

}  // namespace chirpgrid
