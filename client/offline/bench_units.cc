#include "client/offline/bench_units.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>

#include "client/offline/commands.h"
#include "common/text.h"
#include "workunits/intake/input_walk.h"
#include "workunits/intake/unit_making.h"

namespace chirpgrid {
namespace {

// The first unit lies at the band's edge, and may be narrower than the rest.
constexpr int64_t kUnitsToPassOver = 1;

// It ends the split, which would otherwise read the whole recording.
struct HasEnough : std::exception {};

void add_units_of(Recording& recording, const RecordingRequest& request,
                  std::vector<BenchUnit>& units) {
  const SearchPlan plan =
      plan_search(recording, change_settings("{}", request.settings), request.selection);
  const RecordingFacts facts = facts_of(recording.description());
  std::map<const SearchPart*, int64_t> made_so_far;
  std::map<const SearchPart*, BenchUnit> chosen;
  UnitOrder order{plan, facts, {}};
  order.options.scratch_folder = scratch_folder();
  order.on_unit = [&](PlannedUnit made) {
    if (made_so_far[made.part]++ <= kUnitsToPassOver)
      chosen[made.part] = {std::move(made.unit), made.part->operations / made.cost.operations};
    const auto is_chosen = [&](const SearchPart& part) {
      return made_so_far[&part] > std::min(kUnitsToPassOver, part.units - 1);
    };
    if (std::ranges::all_of(plan.parts, is_chosen)) throw HasEnough();
  };
  try {
    make_units(recording, order);
  } catch (const HasEnough&) {
  }
  if (chosen.empty()) throw InputError("all its samples are masked");
  for (auto& [part, unit] : chosen) units.push_back(std::move(unit));
}

}  // namespace

std::vector<BenchUnit> read_bench_units(const std::vector<std::string>& paths,
                                        const RecordingRequest& request) {
  std::vector<BenchUnit> units;
  InputWalk walk("gpuclient", request.reading);
  const auto on_unit = [&](const std::filesystem::path& path, v1::Unit unit) {
    if (!request.settings.empty())
      throw CLI::ValidationError("a unit file has its own search settings, so it takes no others");
    unit.set_name(printable(path.stem().string()));
    units.push_back({std::move(unit)});
  };
  walk.visit(paths, on_unit, [&](const std::filesystem::path&, Recording& recording) {
    add_units_of(recording, request, units);
  });
  if (walk.refused() > 0) throw CLI::RuntimeError();
  return units;
}

}  // namespace chirpgrid
