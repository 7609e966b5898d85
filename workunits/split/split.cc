#include "workunits/split/split.h"

#include <algorithm>
#include <future>
#include <vector>

#include "common/environment.h"
#include "workunits/split/filter_bank.h"
#include "workunits/split/mask_tally.h"
#include "workunits/split/ordered_jobs.h"
#include "workunits/split/pool.h"
#include "workunits/split/scratch_file.h"
#include "workunits/split/tile_reader.h"
#include "workunits/split/unit_finisher.h"

namespace chirpgrid {
namespace {

// Units are handed on in order, and one with many carriers takes several times as long as the rest.
constexpr int64_t kUnitsAWorkspace = 3;

// One more than the threads, for the job that the calling thread is starting or ending.
int64_t job_count(unsigned threads) {
  return 1 + (threads > 0 ? threads : std::min(usable_cores(), 16U));
}

int64_t tile_job_count(const FilterBank& bank, const SplitOptions& options) {
  const int64_t room = options.memory_bytes * 5 / 11;  // The rest is for units.
  return std::clamp<int64_t>(room / bank.work_bytes(), 1, job_count(options.threads));
}

// With as many cores as memory allows, and with room for the units that wait their turn.
int64_t unit_workspace_count(const FilterBank& bank, const StreamLayout& layout,
                             const SplitOptions& options) {
  const int64_t room = options.memory_bytes - tile_job_count(bank, options) * bank.work_bytes();
  const int64_t bytes =
      UnitWorkspace::most_bytes(layout) + kUnitsAWorkspace * FinishedUnit::most_bytes(layout);
  return std::clamp<int64_t>(room / bytes, 1, job_count(options.threads));
}

class Splitter {
 public:
  Splitter(StreamReader& reader, const StreamLayout& layout, const SplitOptions& options)
      : layout_(layout),
        options_(options),
        tiling_(layout),
        masks_(reader, layout),
        bank_(layout),
        input_(masks_, layout.stream.samples, bank_.columns()),
        scratch_(options.scratch_folder, tiling_),
        finisher_(layout),
        tile_powers_(tiling_.tiles_kept),
        workspaces_(unit_workspace_count(bank_, layout, options)),
        tile_jobs_(tile_job_count(bank_, options)),
        unit_jobs_(kUnitsAWorkspace * unit_workspace_count(bank_, layout, options)) {}

  void split_slot(int64_t slot, const UnitSink& sink) {
    const SampleRange frames{layout_.first_frame(slot),
                             std::min<int64_t>(layout_.unit_samples, layout_.frames)};
    // New tiles take the place of old ones in the scratch file, so the last slot's units must have
    // read theirs. They need not be finished.
    for (std::future<void>& read : reads_) read.get();
    reads_.clear();
    filter_tiles_before(tiles_for(frames.end()));
    const double stream_power = mean_stream_power(frames);
    const MaskedShares masked = masks_.shares_of(frames);
    for (int band = 0; band < layout_.bands; ++band) {
      const UnitPlace place = layout_.place(band, slot);
      if (!options_.is_wanted(place)) continue;
      const auto read = std::make_shared<std::promise<void>>();
      reads_.push_back(read->get_future());
      unit_jobs_.start(
          [](FinishedUnit&) {},
          [=, this](FinishedUnit& finished) {
            const auto work = workspaces_.borrow();
            work->place = place;
            try {
              work->band.load(scratch_, band, frames, masked);
              read->set_value();
            } catch (...) {
              read->set_exception(std::current_exception());
              throw;
            }
            finished = finisher_.finish(*work, stream_power);
          },
          [this, place, &sink](FinishedUnit& finished) {
            if (!finished.data.empty()) {
              sink({make_unit(place, std::move(finished.data)), place, std::move(finished.cleaning),
                    std::move(finished.recorded), std::move(finished.gaps)});
            }
            ++units_done_;
            report_progress();
          });
    }
  }

  void finish() { unit_jobs_.finish(); }

 private:
  [[nodiscard]] int64_t tiles_for(int64_t frames) const {
    return (frames + tiling_.frames() - 1) / tiling_.frames();
  }

  void filter_tiles_before(int64_t end_tile) {
    for (; tiles_done_ < end_tile; ++tiles_done_) {
      tile_jobs_.start(
          [&](TileWork& work) {
            work.tile = tiles_done_;
            input_.read(bank_.input_of(work.tile), bank_.input_of(work.tile + 1).first, work.input);
          },
          [this](TileWork& work) {
            tile_powers_[work.tile % tiling_.tiles_kept] = bank_.run(work);
            scratch_.write_tile(work.tile, work.packets);
          });
      report_progress();
    }
    tile_jobs_.finish();
  }

  [[nodiscard]] double mean_stream_power(SampleRange frames) const {
    const int64_t first = frames.first / tiling_.frames();
    const int64_t end = tiles_for(frames.end());
    double sum = 0;
    for (int64_t tile = first; tile < end; ++tile) sum += tile_powers_[tile % tiling_.tiles_kept];
    return sum / static_cast<double>(end - first);
  }

  [[nodiscard]] v1::Unit make_unit(const UnitPlace& place, std::string data) const {
    v1::Unit unit = layout_.blank_unit(place.band);
    unit.mutable_samples()->set_data(std::move(data));
    return unit;
  }

  // Filtering and finishing take about as long as each other.
  void report_progress() const {
    if (!options_.on_progress) return;
    const auto share = [](int64_t done, int64_t all) {
      return static_cast<double>(done) / static_cast<double>(all);
    };
    options_.on_progress(
        (share(tiles_done_, tiles_for(layout_.frames)) + share(units_done_, layout_.units())) / 2);
  }

  const StreamLayout& layout_;
  const SplitOptions& options_;
  Tiling tiling_;
  MaskTally masks_;
  FilterBank bank_;
  TileReader input_;
  ScratchFile scratch_;
  UnitFinisher finisher_;
  std::vector<double> tile_powers_;
  int64_t tiles_done_ = 0;
  int64_t units_done_ = 0;
  std::vector<std::future<void>> reads_;
  Pool<UnitWorkspace> workspaces_;
  OrderedJobs<TileWork> tile_jobs_;  // These two come last, so that their jobs end first.
  OrderedJobs<FinishedUnit> unit_jobs_;
};

}  // namespace

void split_stream(StreamReader& reader, const StreamLayout& layout, const SplitOptions& options,
                  const UnitSink& sink) {
  if (layout.units() == 0) return;
  Splitter splitter(reader, layout, options);
  for (int64_t slot = 0; slot < layout.slots; ++slot) splitter.split_slot(slot, sink);
  splitter.finish();
}

}  // namespace chirpgrid
