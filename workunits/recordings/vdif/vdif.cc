// What a VDIF file's threads and channels stand for. The format leaves that to the observation's
// schedule, and only some of its extensions say a little.

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "workunits/input_error.h"
#include "workunits/recordings/formats.h"
#include "workunits/recordings/observatories.h"
#include "workunits/recordings/vdif/vdif_frames.h"
#include "workunits/recordings/vdif/vdif_timing.h"

namespace chirpgrid::recordings {
namespace {

void require_readable(const VdifHeader& header) {
  if (header.bits() > 16) {
    throw InputError(
        fmt::format("its samples have {} bits, and VDIF is read up to 16", header.bits()));
  }
  const bool fits_words =
      header.channels() == 1 || std::has_single_bit(static_cast<unsigned>(header.bits()));
  if (header.channels() > kMaxChannels || header.samples_in_frame() == 0 || !fits_words) {
    throw InputError(fmt::format(
        "its header is damaged: VDIF has no frame of {} bytes with {} channels of {} bits",
        header.frame_bytes(), header.channels(), header.bits()));
  }
}

// A thread with hardly any frames is another's, under a damaged number.
std::vector<VdifThread> true_threads(std::map<int, VdifThread>&& found) {
  int64_t most = 0;
  for (const auto& [id, thread] : found) most = std::max(most, thread.frames);
  std::vector<VdifThread> threads;
  for (auto& [id, thread] : found) {
    if (thread.frames > 1 ? thread.frames * 1000 >= most : most < 8)
      threads.push_back(std::move(thread));
  }
  return threads;
}

// EDV 3 gives each thread's place in the receiver's band, and its sideband. Writers that know
// neither leave zeros, which would mean the lower sideband.
std::optional<AntennaTuning> tuning_of(const VdifHeader& header, double rate_hz) {
  const double tuning_hz = (header.field(6, 24, 8) + header.field(6, 0, 24) / 0x1p24) * 1e6;
  if (header.edv() != 3 || tuning_hz == 0) return std::nullopt;
  const bool is_lower = header.field(7, 16, 1) == 0;
  return AntennaTuning{tuning_hz - (is_lower && !header.is_complex() ? rate_hz / 2 : 0), is_lower};
}

// Threads that the headers show to be a band's two polarisations, or else nothing.
std::vector<std::vector<size_t>> stated_pairs(const std::vector<VdifThread>& threads) {
  constexpr int kAlmaSignature = 0xa5ae5;
  std::map<std::array<int, 3>, std::map<int, size_t>> bands;  // By band, and then by input.
  for (size_t i = 0; i < threads.size(); ++i) {
    const VdifHeader& header = threads[i].header;
    if (tuning_of(header, 0)) {
      bands[{header.field(6, 16, 16), header.field(6, 0, 16), header.field(7, 16, 1)}]
           [header.field(7, 20, 8)] = i;
    } else if (header.edv() == 2 && header.field(4, 4, 20) == kAlmaSignature) {
      bands[{header.field(4, 1, 3), 0, 0}][header.field(4, 0, 1)] = i;
    }
  }
  std::vector<std::vector<size_t>> pairs;
  for (const auto& [band, inputs] : bands) {
    if (inputs.size() == 2) pairs.push_back({inputs.begin()->second, inputs.rbegin()->second});
  }
  if (2 * pairs.size() != threads.size()) pairs.clear();
  return pairs;
}

// The threads of each band: one, or its two polarisations.
std::vector<std::vector<size_t>> group_threads(const std::vector<VdifThread>& threads,
                                               const RecordingOptions& options,
                                               RecordingDescription& description) {
  std::vector<std::vector<size_t>> groups = stated_pairs(threads);
  if (!groups.empty() && options.polarisations != 1) {
    description.inferred.emplace_back(
        "its headers tune its threads in pairs, which are taken as two polarisations; "
        "--polarisations 1 keeps them apart");
    return groups;
  }
  groups.clear();
  const bool in_pairs = options.polarisations == 2 && threads.size() % 2 == 0;
  for (size_t i = 0; i < threads.size(); ++i) {
    if (!in_pairs || i % 2 == 0) groups.emplace_back();
    groups.back().push_back(i);
  }
  if (threads.size() > 1 && !options.polarisations) {
    description.inferred.push_back(
        fmt::format("its {} threads are searched apart; if each two are a band's polarisations, "
                    "give --polarisations 2",
                    threads.size()));
  }
  return groups;
}

// By channel, and then polarisation.
std::vector<std::vector<VdifPlace>> place_streams(const std::vector<std::vector<size_t>>& groups,
                                                  int64_t channels,
                                                  const RecordingOptions& options) {
  const bool pairs_channels = options.polarisations == 2 && groups.front().size() == 1;
  if (pairs_channels && channels == 1)
    throw InputError("it has no pairs of threads or channels, so --polarisations 2 does not fit");
  if (std::ssize(groups) * channels > kMaxChannels) {
    throw InputError(fmt::format("its threads have {} channels in all, and the limit is {}",
                                 std::ssize(groups) * channels, kMaxChannels));
  }
  std::vector<std::vector<VdifPlace>> places;
  for (const std::vector<size_t>& group : groups) {
    for (int64_t channel = 0; channel < channels; ++channel) {
      if (!pairs_channels || channel % 2 == 0) places.emplace_back();
      for (const size_t thread : group) places.back().push_back({thread, channel});
    }
  }
  return places;
}

void tune_bands(const std::vector<VdifThread>& threads,
                const std::vector<std::vector<size_t>>& groups, Layout& layout) {
  RecordingDescription& description = layout.description;
  layout.channels_per_antenna = description.channels / static_cast<int>(groups.size());
  layout.channel_spacing_hz = description.sample_rate_hz / (layout.type.is_complex ? 1 : 2);
  if (layout.channels_per_antenna > 1) {
    description.inferred.push_back(fmt::format(
        "VDIF gives no frequencies, so a thread's {} channels are taken to rise side by "
        "side about the centre",
        layout.channels_per_antenna));
  }
  std::vector<AntennaTuning> tunings;
  for (const std::vector<size_t>& group : groups) {
    const auto tuning = tuning_of(threads[group.front()].header, description.sample_rate_hz);
    if (!tuning) return;
    tunings.push_back(*tuning);
  }
  const double lowest_hz = std::ranges::min(tunings, {}, &AntennaTuning::offset_hz).offset_hz;
  for (AntennaTuning& tuning : tunings) tuning.offset_hz -= lowest_hz;
  layout.antenna_tunings = std::move(tunings);
  description.inferred.emplace_back(
      "its threads' sidebands and spacing are those of their headers, and the centre frequency is "
      "the lowest thread's");
}

}  // namespace

Layout vdif_layout(const std::filesystem::path& path, const RecordingOptions& options) {
  Layout layout = single_file_layout(path, "vdif");
  RecordingDescription& description = layout.description;
  const std::shared_ptr<Bytes> bytes = open_file_bytes(path);
  std::vector<VdifThread> threads = true_threads(read_vdif_threads(*bytes, description.warnings));
  const VdifHeader model = threads.front().header;
  require_readable(model);
  description.observatory = observatory_of_vdif_station(model.station());
  layout.type = {model.is_complex(), SampleType::Number::kUnsigned, model.bits()};
  lay_out_vdif_times(threads, options, layout);

  const auto groups = group_threads(threads, options, description);
  auto places = place_streams(groups, model.channels(), options);
  description.channels = static_cast<int>(places.size());
  description.polarisations = static_cast<int>(places.front().size());
  tune_bands(threads, groups, layout);
  layout.decoder = vdif_decoder(bytes, std::move(threads), std::move(places));
  return layout;
}

}  // namespace chirpgrid::recordings
