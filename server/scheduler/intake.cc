#include "server/scheduler/intake.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cctype>

#include "common/crypto.h"
#include "server/base/refusal.h"
#include "server/base/request_limits.h"
#include "server/store/recordings/searches.h"
#include "server/store/work/projects.h"

namespace chirpgrid::server {
namespace {

void require_servable(const v1::Unit& settings, const UnitCost& cost) {
  if (settings.ByteSizeLong() > kMaxUnitSettingsBytes) {
    throw InputError(fmt::format("its header takes {} bytes, but a server sends at most {}",
                                 settings.ByteSizeLong(), kMaxUnitSettingsBytes));
  }
  if (cost.max_result_bytes > kMaxReportBytes - kMaxRequestBytes) {
    throw InputError(fmt::format("its result could take more than the {} MiB of a report: lower {}",
                                 kMaxReportBytes >> 20, cost.result_settings));
  }
}

std::string unit_digest(ProjectId project, v1::Unit settings, const std::string& samples_sha256) {
  settings.clear_name();
  settings.clear_imported_header();
  return sha256_hex(
      fmt::format("{} {} {}", number(project), samples_sha256, settings.SerializeAsString()));
}

}  // namespace

void create_project(sqlite::Database& db, const std::string& name, int32_t priority) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  if (name.empty() || name.size() > kMaxNameBytes || name.front() == '-' ||
      !std::ranges::all_of(name, plain)) {
    throw Refusal(Refusal::Kind::kInvalid,
                  "a project's name is 1 to 64 ASCII letters, digits, dots, dashes or underscores");
  }
  if (!store::insert_project(db, name, priority)) {
    throw Refusal(Refusal::Kind::kInvalid, "there is a project " + name + " already");
  }
}

ProjectId project_to_add_to(sqlite::Database& db, const std::string& name) {
  const std::vector<Project> projects = store::all_projects(db);
  if (std::ranges::count(projects, name, &Project::name) == 0) {
    create_project(db, name, 0);
    spdlog::info("made the project {}", name);
  }
  return store::project_named(db, name).id;
}

store::NewUnit unit_row(ProjectId project, const v1::Unit& settings, std::string_view samples,
                        const UnitCost& cost) {
  require_servable(settings, cost);
  const Analysis& analysis = analysis_of(settings);
  store::NewUnit row;
  row.project = project;
  row.analysis = versioned_name(analysis, analysis.version_of(settings).value());
  row.input.name = cleaned(settings.name(), kMaxUnitNameBytes);
  row.input.settings = settings.SerializeAsString();
  row.input.samples_sha256 = sha256_hex(samples);
  row.input.samples_size_bytes = std::ssize(samples);
  row.input.max_result_bytes = static_cast<int64_t>(cost.max_result_bytes);
  row.input.operations = cost.operations;
  return row;
}

store::NewUnit take_in_unit(const store::DataFolder& folder, ProjectId project, v1::Unit unit) {
  const Analysis& analysis = analysis_of(unit);
  const UnitCost cost = analysis.cost(unit);
  analysis.check_samples(unit);
  std::string samples;
  samples.swap(*unit.mutable_samples()->mutable_data());
  store::NewUnit row = unit_row(project, unit, samples, cost);
  row.digest = unit_digest(project, std::move(unit), row.input.samples_sha256);
  row.file_size_bytes = folder.save_samples(row.input.samples_sha256, samples);
  return row;
}

v1::Unit load_unit(const store::DataFolder& folder, UnitId id) {
  sqlite::Database db = folder.open();
  if (!store::unit_exists(db, id))
    throw Refusal(Refusal::Kind::kNotFound, fmt::format("there is no unit {}", number(id)));
  const UnitInput input = store::unit_input(db, id);
  if (!store::are_samples_needed(db, input.samples_sha256)) {
    throw Refusal(Refusal::Kind::kNotFound,
                  "its samples are freed: gpuserver recording search makes them again");
  }
  v1::Unit unit;
  if (!unit.ParseFromString(input.settings)) throw std::runtime_error("the database is damaged");
  unit.mutable_samples()->set_data(folder.load_samples(input.samples_sha256));
  return unit;
}

}  // namespace chirpgrid::server
