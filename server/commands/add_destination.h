// The project that `add` puts units in.

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "server/scheduler/intake.h"
#include "server/store/work/projects.h"
#include "server/store/writer.h"

namespace chirpgrid::server {

struct AddDestination {
  // It writes nothing, and makes no data folder.
  AddDestination(const store::DataFolder& data_folder, std::string name)
      : folder(data_folder), project_name(std::move(name)) {
    if (!std::filesystem::exists(folder.database())) return;
    for (const Project& one : store::all_projects(reader.emplace(folder.open()))) {
      if (one.name == project_name) project = one.id;
    }
  }

  // A new one is made only now, so that a command whose files are all refused leaves none behind.
  ProjectId made_project() {
    if (!project)
      writer->transact([&] { project = project_to_add_to(writer->db(), project_name); });
    return *project;
  }

  sqlite::Database& db() { return writer ? writer->db() : reader.value(); }

  const store::DataFolder& folder;
  std::string project_name;
  std::optional<ProjectId> project;
  std::optional<sqlite::Database> reader;  // Absent if there was no database.
  std::unique_ptr<store::Writer> writer;   // Null in a dry run.
};

}  // namespace chirpgrid::server
