#include "server/store/folder/staged_samples.h"

#include <fcntl.h>

namespace chirpgrid::server::store {
namespace {

// Syncing the whole file system is quicker for many small files. But it also writes out the split's
// scratch, which is twice the size of the samples.
constexpr size_t kLeastBytesToSyncAlone = 64 << 10;

}  // namespace

StagedSamples::StagedSamples(const DataFolder& folder)
    : folder_(&folder), sample_folder_(folder.sample_folder(), O_RDONLY | O_DIRECTORY) {}

void StagedSamples::add(const std::string& sha256, std::string_view data) {
  OpenFile file = folder_->stage_samples(sha256, data);
  if (data.size() < kLeastBytesToSyncAlone) {
    has_small_files_ = true;
    return;
  }
  large_files_.push_back(std::move(file));
  subfolders_.insert(folder_->samples(sha256).parent_path());
}

void StagedSamples::make_durable() const {
  if (has_small_files_) {
    sample_folder_.sync_all();
    return;
  }
  for (const OpenFile& file : large_files_) file.sync();
  for (const std::filesystem::path& subfolder : subfolders_) sync_folder(subfolder);
  sample_folder_.sync();
}

}  // namespace chirpgrid::server::store
