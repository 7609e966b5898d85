// usage: backup_bench [UNITS]
// Times a backup beside two baselines: a copy that syncs each file, and a copy with one sync and no
// look at the files' hashes, which is the least that a backup can cost.

#include <fcntl.h>
#include <fmt/core.h>

#include <random>

#include "common/crypto.h"
#include "server/scheduler/intake.h"
#include "server/store/folder/backup.h"
#include "server/store/work/units.h"
#include "tests/server/test_host.h"
#include "tests/support/temp_folder.h"

namespace chirpgrid::server {
namespace {

std::vector<std::string> add_distinct_units(const store::DataFolder& folder, int count) {
  store::Writer writer(folder);
  store::NewUnit row = take_in_unit(folder, ProjectId{1}, tiny_unit());
  std::mt19937_64 random(1);
  std::string samples = tiny_unit().samples().data();
  std::vector<std::string> hashes;
  writer.transact([&] {
    for (int i = 0; i < count; ++i) {
      for (char& byte : samples) byte = static_cast<char>(random());
      row.digest = row.input.samples_sha256 = hashes.emplace_back(sha256_hex(samples));
      store::StagedSamples(folder).add(row.digest, samples);
      store::insert_unit(writer.db(), row, Time{});
    }
  });
  OpenFile(folder.root(), O_RDONLY).sync_all();
  return hashes;
}

void print_time(std::string_view what, const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  fmt::print("{:<28}{:8.2f} s\n", what, Seconds(std::chrono::steady_clock::now() - start).count());
}

void run_backup_bench(int units) {
  const TempFolder root;
  const store::DataFolder source(root / "source");
  const std::vector<std::string> hashes = add_distinct_units(source, units);
  fmt::print("{} units of {} bytes\n", units, tiny_unit().samples().data().size());
  print_time("backup", [&] { store::back_up(source, root / "backup"); });
  print_time("copy, syncing each file", [&] {
    const store::DataFolder copy(root / "each");
    copy.make_root();
    for (const std::string& hash : hashes) copy.save_samples(hash, source.load_samples(hash));
  });
  print_time("plain copy, syncing once", [&] {
    std::filesystem::copy(source.sample_folder(), root / "once",
                          std::filesystem::copy_options::recursive);
    OpenFile(root / "once", O_RDONLY).sync_all();
  });
}

}  // namespace
}  // namespace chirpgrid::server

int main(int argc, char** argv) {
  chirpgrid::server::run_backup_bench(argc > 1 ? std::stoi(argv[1]) : 8581);
}
