#include "workunits/tones/voltages/split.h"

#include <algorithm>
#include <map>
#include <memory>
#include <tuple>

#include "common/environment.h"
#include "workunits/formats/packed_samples.h"
#include "workunits/split/ordered_jobs.h"
#include "workunits/tones/plan/plan.h"
#include "workunits/tones/voltages/band_spool.h"
#include "workunits/tones/voltages/row_layout.h"
#include "workunits/tones/voltages/row_transform.h"

namespace chirpgrid::tones {
namespace {

constexpr int64_t kMostJobsBytes = 192 << 20;

struct VoltagePlan {
  Settings settings;
  double searched_bins = 0;
  std::vector<RowLayout> layouts;
  std::map<size_t, size_t> layout_of_stream;

  [[nodiscard]] v1::Unit blank_unit(const RowLayout& layout, int group,
                                    std::span<const float> recorded_shares) const {
    return make_blank_unit(layout.search(group, recorded_shares),
                           layout.bin_frequency_hz(layout.unit_bins(group).first), settings,
                           searched_bins);
  }
};

// The last polarisation's sums are made as its slots come. The others wait for it whole.
int64_t slots_kept(const RowLayout& layout, size_t stream) {
  const StreamLayout& bands = layout.bands;
  if (stream != layout.polarisations.back() || bands.slots == 1) return bands.slots;
  return std::min(bands.slots, layout.rows_a_sum * layout.row_frames / bands.first_frame(1) + 3);
}

// One band's own bins, for each row and polarisation of a sum. Its sources are the sum's slots of
// each polarisation in turn.
struct MadeBand {
  BandRecipe recipe;  // It is not yet placed in a unit.
  BandSpectra spectra;
  std::vector<float> recorded_shares;
};

struct BandJob {
  std::optional<RowTransform> transform;
  MadeBand made;
};

class SumMaker {
 public:
  SumMaker(const VoltagePlan& plan, const RowLayout& layout, const SplitOptions& options)
      : plan_(plan), layout_(layout), options_(options) {
    for (const size_t stream : layout.polarisations)
      spools_.emplace_back(options.scratch_folder, layout.bands, slots_kept(layout, stream));
  }

  void keep(size_t stream, const SplitUnit& band) {
    const auto index =
        std::ranges::find(layout_.polarisations, stream) - layout_.polarisations.begin();
    spools_[index].write(band.place.slot, band.place.band, band.unit.samples().data(), band.gaps);
  }

  // Makes the sums that need nothing of this slot or of later ones.
  void make_sums_before(int64_t slot, const StreamUnitSink& sink) {
    for (; next_sum_ < layout_.sums; ++next_sum_) {
      if (layout_.slots_of_sum(next_sum_).end() > slot) return;
      make_sum(sink);
    }
  }

 private:
  [[nodiscard]] int64_t spectra() const { return layout_.rows_a_sum * std::ssize(spools_); }

  void make_sum(const StreamUnitSink& sink) const {
    const int64_t threads = options_.threads > 0 ? options_.threads : usable_cores();
    const int64_t job_bytes = layout_.row_frames * (2 * spectra() + 72);
    OrderedJobs<BandJob> jobs(std::clamp<int64_t>(
        kMostJobsBytes / job_bytes, 1, std::min<int64_t>(threads + 1, layout_.bands.bands)));
    std::map<int, MadeBand> latest;  // By band.
    int group = 0;
    // A group's upper margin comes from the band after it, and the next group's from its last.
    const auto join_up_to = [&](int band) {
      for (; group < layout_.groups() && layout_.first_band(group + 1) <= band; ++group) {
        join(group, latest, sink);
        latest.erase(latest.begin(), latest.find(layout_.first_band(group + 1) - 1));
      }
    };
    for (int band = 0; band < layout_.bands.bands; ++band) {
      jobs.start([](BandJob&) {}, [this, band](BandJob& job) { transform_band(band, job); },
                 [&, band](BandJob& job) {
                   latest[band] = std::move(job.made);
                   join_up_to(band);
                 });
    }
    jobs.finish();
    join_up_to(layout_.bands.bands);
  }

  void transform_band(int band, BandJob& job) const {
    MadeBand& made = job.made = {};
    made.recipe.set_bins(layout_.own_bins(band).count);
    made.recipe.set_turns_per_frame(layout_.turns_per_frame(band));
    for (int64_t index = 0; index < spectra(); ++index)
      made.recorded_shares.push_back(lay_out_spectrum(band, index, *made.recipe.add_spectra()));
    const SampleRange slots = layout_.slots_of_sum(next_sum_);
    if (!job.transform) job.transform.emplace(layout_.row_frames);
    made.spectra = job.transform->transform(made.recipe, std::ssize(spools_),
                                            [&](const v1::ToneRecipe::Piece& piece) {
                                              return spools_[piece.source() / slots.count].read(
                                                  slots.first + piece.source() % slots.count, band,
                                                  {piece.first_sample(), piece.samples()});
                                            });
  }

  // Returns its recorded share.
  float lay_out_spectrum(int band, int64_t index, v1::ToneRecipe::Spectrum& spectrum) const {
    const int64_t polarisation = index % std::ssize(spools_);
    const int64_t first =
        layout_.frames_of_sum(next_sum_).first + index / std::ssize(spools_) * layout_.row_frames;
    const int64_t end = std::min(first + layout_.row_frames, layout_.bands.frames);
    const SampleRange slots = layout_.slots_of_sum(next_sum_);
    int64_t recorded_frames = 0;
    for (int64_t frame = first; frame < end;) {
      const int64_t slot = layout_.slot_for(frame);
      const int64_t slot_frame = layout_.bands.first_frame(slot);
      const SampleRange run{frame - slot_frame, std::min(end, layout_.end_of_slot(slot)) - frame};
      for (const SampleRange part : spools_[polarisation].recorded_parts(slot, band, run)) {
        v1::ToneRecipe::Piece& piece = *spectrum.add_pieces();
        piece.set_source(polarisation * slots.count + slot - slots.first);
        piece.set_first_sample(part.first);
        piece.set_samples(part.count);
        piece.set_first_frame(slot_frame + part.first - first);
        recorded_frames += part.count;
      }
      frame += run.count;
    }
    spectrum.set_phase_turns(layout_.phase_turns(band, first));
    const float share = layout_.recorded_share(recorded_frames);
    if (share == 0) spectrum.Clear();
    return share;
  }

  void join(int group, const std::map<int, MadeBand>& nearby, const StreamUnitSink& sink) const {
    std::vector<float> shares(spectra());
    for (int band = layout_.first_band(group); band < layout_.first_band(group + 1); ++band) {
      const MadeBand& own = nearby.at(band);
      if (own.recipe.bins() == 0) continue;
      std::ranges::transform(shares, own.recorded_shares, shares.begin(), std::ranges::max);
    }
    if (std::ranges::max(shares) == 0) return;
    const SampleRange bins = layout_.unit_bins(group);
    SplitUnit unit{
        plan_.blank_unit(layout_, group, shares), layout_.place(group, next_sum_), {}, {}};
    std::string& bytes = *unit.unit.mutable_samples()->mutable_data();
    bytes.resize(2 * bins.count * spectra());
    v1::ToneRecipe recipe;
    recipe.set_row_frames(layout_.row_frames);
    for (const auto& [band, made] : nearby) {
      BandRecipe placed = made.recipe;
      placed.set_first_bin(static_cast<int32_t>(layout_.own_bins(band).first - bins.first));
      placed.set_first_source(unit.sources.size());
      if (bins_in_unit(placed, bins.count).count == 0) continue;
      copy_to_unit(placed, made.spectra, bins.count, bytes);
      add_sources(band, placed, bins.count, unit.sources);
      *recipe.add_bands() = std::move(placed);
    }
    unit.recipe = recipe.SerializeAsString();
    sink(layout_.polarisations.front(), std::move(unit));
  }

  void add_sources(int band, const BandRecipe& recipe, int64_t unit_bins,
                   std::vector<SourceBand>& sources) const {
    const SampleRange slots = layout_.slots_of_sum(next_sum_);
    for (const size_t stream : layout_.polarisations) {
      for (int64_t slot = slots.first; slot < slots.end(); ++slot)
        sources.push_back({stream, slot, band});
    }
    const double frame_share = static_cast<double>(bins_in_unit(recipe, unit_bins).count) /
                               static_cast<double>(unit_bins * spectra() * layout_.row_frames);
    for (const v1::ToneRecipe::Spectrum& spectrum : recipe.spectra()) {
      for (const v1::ToneRecipe::Piece& piece : spectrum.pieces())
        sources[recipe.first_source() + piece.source()].share += frame_share * piece.samples();
    }
  }

  const VoltagePlan& plan_;
  const RowLayout& layout_;
  const SplitOptions& options_;
  std::vector<BandSpool> spools_;  // One for each polarisation.
  int64_t next_sum_ = 0;
};

class VoltageUnitMaker final : public UnitMaker {
 public:
  VoltageUnitMaker(std::shared_ptr<const VoltagePlan> plan, const SplitOptions& options,
                   StreamUnitSink sink)
      : plan_(std::move(plan)), options_(options), sink_(std::move(sink)) {}

  void take_band(size_t stream, const SplitUnit& band) override {
    const auto index = plan_->layout_of_stream.find(stream);
    if (index == plan_->layout_of_stream.end()) return;
    const RowLayout& layout = plan_->layouts[index->second];
    const size_t last = layout.polarisations.back();
    SumMaker& maker = begun_.try_emplace(last, *plan_, layout, options_).first->second;
    if (stream == last) maker.make_sums_before(band.place.slot, sink_);
    maker.keep(stream, band);
  }

  void end_stream(size_t stream) override {
    if (auto ended = begun_.extract(stream))
      ended.mapped().make_sums_before(std::numeric_limits<int64_t>::max(), sink_);
  }

 private:
  std::shared_ptr<const VoltagePlan> plan_;
  const SplitOptions& options_;
  StreamUnitSink sink_;
  std::map<size_t, SumMaker> begun_;  // By their last polarisation's stream.
};

// Streams that differ only in their polarisation are summed together.
std::vector<RowLayout> lay_out_rows(const std::vector<StreamLayout>& bands,
                                    const Settings& settings) {
  std::map<std::tuple<int, int, double, double, int64_t>, std::vector<size_t>> together;
  for (size_t i = 0; i < bands.size(); ++i) {
    const Stream& own = bands[i].stream;
    if (bands[i].units() == 0) continue;
    together[{own.channel, own.segment, own.center_frequency_hz, own.start_s, own.samples}]
        .push_back(i);
  }
  std::vector<RowLayout> layouts;
  for (const auto& [key, streams] : together) {
    RowLayout layout(bands[streams.front()], streams, settings);
    if (layout.units() > 0) layouts.push_back(std::move(layout));
  }
  return layouts;
}

void count_units(const VoltagePlan& plan, const RowLayout& layout, RecordingSplit& split) {
  const int last_group = layout.groups() - 1;
  const UnitPlace first = layout.place(0, 0);
  const UnitPlace last = layout.place(last_group, layout.sums - 1);
  const size_t own = layout.polarisations.front();
  for (const size_t stream : layout.polarisations) split.streams[stream].summed_into = own;
  split.streams[own] = {layout.units(),
                        plan.blank_unit(layout, last_group / 2, layout.usual_shares()),
                        {{},
                         first.start_s,
                         last.start_s + last.duration_s - first.start_s,
                         first.usable.low_hz,
                         last.usable.high_hz}};
  for (const size_t stream : layout.polarisations)
    split.streams[stream].bands_a_recipe = layout.bands_a_group;
  // The outer groups are narrower than the typical one, and cost less in proportion.
  const Plan typical(split.streams[own].typical_unit);
  int64_t bins = 0;
  for (int group = 0; group <= last_group; ++group)
    bins += layout.sums * layout.unit_bins(group).count;
  split.units += layout.units();
  split.size_bytes += packed_noise_bytes(
      static_cast<int64_t>(typical.sample_bytes()) / typical.bins() * bins, kVoltageSteps);
  split.operations += typical.operations() / typical.bins() * static_cast<double>(bins);
}

int64_t most_spooled_bytes(const std::vector<RowLayout>& layouts) {
  std::map<int, int64_t> by_channel;
  int64_t most = 0;
  for (const RowLayout& layout : layouts) {
    int64_t& bytes = by_channel[layout.bands.stream.channel];
    // With one polarisation, each segment is done before the next.
    if (layout.polarisations.size() == 1) bytes = 0;
    for (const size_t stream : layout.polarisations)
      bytes += slots_kept(layout, stream) * layout.bands.bands * 2 * layout.bands.unit_samples;
    most = std::max(most, bytes);
  }
  return most;
}

}  // namespace

RecordingSplit split_voltages(const SplitRequest& request, const Settings& settings) {
  const RecordingLayout bands = lay_out_units(
      request.streams, {settings.max_drift_hz_per_s, settings.longest_fft_s}, request.range);
  const auto plan = std::make_shared<VoltagePlan>(
      VoltagePlan{settings, 0, lay_out_rows(bands.streams, settings), {}});
  for (size_t i = 0; i < plan->layouts.size(); ++i) {
    const RowLayout& layout = plan->layouts[i];
    const FrequencyRange& selected = layout.bands.selected;
    plan->searched_bins += static_cast<double>(layout.sums) *
                           std::max((selected.high_hz - selected.low_hz) / layout.bin_hz(), 1.0);
    for (const size_t stream : layout.polarisations) plan->layout_of_stream[stream] = i;
  }
  RecordingSplit split;
  split.streams.resize(bands.streams.size());
  for (const RowLayout& layout : plan->layouts) count_units(*plan, layout, split);
  split.scratch_bytes = bands.scratch_bytes + most_spooled_bytes(plan->layouts);
  split.bands = bands.streams;
  split.start = [plan](Recording&, const SplitOptions& options, StreamUnitSink sink) {
    return std::make_unique<VoltageUnitMaker>(plan, options, std::move(sink));
  };
  return split;
}

}  // namespace chirpgrid::tones
