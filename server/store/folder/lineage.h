// How a backup finds its origin, which is the data folder that it was made of, and how a folder
// knows its successors, which are the restored folders that have taken over from it.

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "server/store/folder/data_folder.h"

namespace chirpgrid::server::store {

struct StampedFolder {
  std::filesystem::path path;  // Where it was last seen.
  // It stays when the folder is renamed or gets another owner. No copy of the folder has it, so a
  // stale copy is never taken for the original.
  std::string stamp;
};

// Gives the folder a stamp unless it has one.
StampedFolder stamp_folder(const DataFolder& folder);
// Forgets the stamp and the successors, for a folder whose content has been replaced.
void forget_lineage(const DataFolder& folder);
// Looks where it was, and under other names beside that.
std::optional<DataFolder> find_stamped_folder(const StampedFolder& wanted);

// If this throws, the origin has lost its stamp where possible, so that no backup relies on it.
void record_successor(const DataFolder& origin, const StampedFolder& successor);
std::vector<StampedFolder> successors_of(const DataFolder& origin);

}  // namespace chirpgrid::server::store
