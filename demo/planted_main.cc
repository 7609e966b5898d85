// chirpgrid-planted: makes the demo's units, and looks for their signals in the server's export.

#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string_view>

#include "common/files.h"
#include "common/text.h"
#include "workunits/formats/unit_file.h"
#include "workunits/seti/formats/files.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid {
namespace {

constexpr size_t kMaxExportBytes = 64 << 20;

std::vector<UnitRecipe> demo_recipes() {
  const UnitRecipe drifting{.name = "drifting",
                            .sample_count = 1 << 17,
                            .encoding = v1::Samples::SAH_4_BIT,
                            .max_chirp_hz_per_s = 2,
                            .max_signals = 20'000};
  UnitRecipe tracking = drifting;
  tracking.name = "tracking";
  tracking.seed = 2;
  tracking.encoding = v1::Samples::SAH_2_BIT;
  tracking.motion = TelescopeMotion::kTracking;
  return {drifting, tracking};
}

void write_units(const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  for (const UnitRecipe& recipe : demo_recipes()) {
    write_unit_file(folder / (recipe.name + ".unit"),
                    make_up_unit(recipe, one_signal_of_each_type(recipe)));
  }
}

// A signal is of all FFT lengths at once, so each is given that of the planted one.
v1::Result exported_signals(const nlohmann::json& rows, const std::string& unit,
                            const PlantedSignal& planted) {
  const v1::Detection::Type type = planted.type;
  v1::Result result;
  for (const nlohmann::json& row : rows) {
    if (row.at("unit") != unit || row.at("type") != detection_type_name(type)) continue;
    const auto number_or_0 = [&](const char* key) {
      return row.contains(key) && row[key].is_number() ? row[key].get<double>() : 0;
    };
    v1::SetiRecord& found = *result.add_detections();
    found.set_type(type);
    found.set_fft_length(planted.fft_length);
    found.set_detection_frequency_hz(row.at("frequency_hz"));
    found.set_chirp_rate_hz_per_s(row.at("drift_hz_per_s"));
    found.set_time_s(row.at("time_s"));
    found.set_peak_power(row.at("power"));
    found.set_period_s(number_or_0("period_s"));
    found.set_delay_s(number_or_0("delay_s"));
  }
  return result;
}

v1::SetiRecord as_detection(const PlantedSignal& signal) {
  v1::SetiRecord planted;
  planted.set_detection_frequency_hz(signal.start_frequency_hz +
                                     signal.chirp_rate_hz_per_s * signal.time_s);
  planted.set_chirp_rate_hz_per_s(signal.chirp_rate_hz_per_s);
  planted.set_time_s(signal.time_s);
  planted.set_period_s(signal.period_s);
  return planted;
}

void add_signal_row(TextTable& table, std::vector<std::string> cells,
                    const v1::SetiRecord& signal) {
  const double period_s = signal.period_s() + signal.delay_s();  // No type has both.
  cells.insert(cells.end(), {fmt::format("{:.2f}", signal.detection_frequency_hz()),
                             fmt::format("{:.3f}", signal.chirp_rate_hz_per_s()),
                             fmt::format("{:.1f}", signal.time_s()),
                             period_s > 0 ? fmt::format("{:.3f}", period_s) : ""});
  table.add_row(std::move(cells));
}

bool compare_with_export(const std::filesystem::path& export_file) {
  constexpr auto kRight = TextTable::Align::kRight;
  TextTable table({{"Unit"},
                   {"Type"},
                   {""},
                   {"Frequency Hz", kRight},
                   {"Drift Hz/s", kRight},
                   {"Time s", kRight},
                   {"Period or delay s", kRight}});
  const auto rows = nlohmann::json::parse(read_file(export_file, kMaxExportBytes));
  int planted_count = 0;
  int found_count = 0;
  for (const UnitRecipe& recipe : demo_recipes()) {
    const Plan plan = make_plan(made_up_settings(recipe));
    for (const PlantedSignal& signal : one_signal_of_each_type(recipe)) {
      ++planted_count;
      add_signal_row(table, {recipe.name, detection_type_name(signal.type), "planted"},
                     as_detection(signal));
      if (const auto found =
              find_planted(plan, signal, exported_signals(rows, recipe.name, signal))) {
        ++found_count;
        add_signal_row(table, {"", "", "found"}, *found);
      } else {
        table.add_row({"", "", "MISSED", "", "", "", ""});
      }
    }
  }
  fmt::print(
      "{}\nEach is shown at its strongest. Short bursts have wide bins, and hardly show their "
      "drift.\n"
      "A pulse's time is the middle of the stretch that was folded.\n"
      "Found {} of {} planted signals.\n",
      table.str(), found_count, planted_count);
  return found_count == planted_count;
}

}  // namespace
}  // namespace chirpgrid

int main(int argc, char** argv) try {
  const std::string_view command = argc == 3 ? argv[1] : "";
  if (command == "compare") return chirpgrid::compare_with_export(argv[2]) ? 0 : 1;
  if (command == "write") {
    chirpgrid::write_units(argv[2]);
    return 0;
  }
  fmt::print(stderr, "usage: chirpgrid-planted write FOLDER | compare EXPORT.json\n");
  return 2;
} catch (const std::exception& error) {
  fmt::print(stderr, "chirpgrid-planted: {}\n", chirpgrid::printable(error.what()));
  return 1;
}
