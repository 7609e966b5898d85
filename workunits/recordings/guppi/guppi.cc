#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "workunits/recordings/formats.h"
#include "workunits/recordings/guppi/guppi_scan.h"
#include "workunits/recordings/observatories.h"
#include "workunits/recordings/quantities.h"

namespace chirpgrid::recordings {
namespace {

// Lost blocks are filled in, so that phase and time carry on. After more, a new segment begins.
constexpr int64_t kMaxFilledBlocks = 64;

std::optional<double> guppi_rate_hz(const GuppiHeader& header, const GuppiShape& shape) {
  const std::optional<double> period_s = header.number("TBIN");
  if (!period_s) return std::nullopt;
  // TBIN is a rounded decimal. Where the channels' width says the same, that is exact.
  const double width_hz = std::abs(shape.bandwidth_hz) * shape.antennas / shape.channels;
  return std::abs(width_hz * *period_s - 1) < 1e-5 ? width_hz : 1 / *period_s;
}

// How far PKTIDX rises from block to block; 0 if it does not.
int64_t packets_per_block(const GuppiHeader& header, const std::vector<GuppiBlock>& blocks) {
  std::map<int64_t, int> rises;
  for (size_t i = 1; i < blocks.size(); ++i) {
    const int64_t rise =
        blocks[i].packet_index.value_or(0) - blocks[i - 1].packet_index.value_or(0);
    if (rise > 0 && blocks[i - 1].unreadable_after == 0) ++rises[rise];
  }
  if (rises.empty()) return 0;
  if (const int64_t stated = header.integer("PIPERBLK").value_or(0); stated > 0) return stated;
  const int64_t least = rises.begin()->first;
  const auto is_multiple = [&](const auto& entry) { return entry.first % least == 0; };
  const auto is_rarer = [](const auto& a, const auto& b) { return a.second < b.second; };
  return std::ranges::all_of(rises, is_multiple) ? least
                                                 : std::ranges::max_element(rises, is_rarer)->first;
}

// The samples for each count of PKTIDX. Writers disagree on what it counts, and PKTSIZE may be left
// over from a template, so its rise from block to block goes first.
double samples_per_packet(const GuppiHeader& header, const GuppiShape& shape,
                          int64_t packets_per_block, double rate_hz) {
  const auto value = [&](const std::string& key) { return header.number(key).value_or(0); };
  const auto frame_bytes = static_cast<double>(shape.frame_bytes());
  const double packets =
      packets_per_block > 0 ? static_cast<double>(packets_per_block) : value("PIPERBLK");
  if (packets > 0)
    return (value("BLOCSIZE") / frame_bytes - static_cast<double>(shape.overlap)) / packets;
  // A lone block has no rise, but the scan's length may show that PKTIDX counts samples.
  const double scan_packets = value("PKTSTOP") - value("PKTSTART");
  if (scan_packets > 0 && std::abs(value("SCANLEN") * rate_hz / scan_packets - 1) < 0.01) return 1;
  return value("PKTSIZE") / frame_bytes;
}

// PKTIDX counts from SYNCTIME. STT_* is the time at which it was PKTSTART.
std::optional<UtcTime> guppi_start(const GuppiHeader& header, double samples_per_packet,
                                   double rate_hz) {
  const auto value = [&](const std::string& key) { return header.number(key).value_or(0); };
  const auto since_packet_s = [&](double packet) {
    return (value("PKTIDX") - packet) * samples_per_packet / rate_hz;
  };
  const bool has_scan_start = value("STT_IMJD") > 0;
  if (value("SYNCTIME") > 0 && samples_per_packet > 0 && (value("PIPERBLK") > 0 || !has_scan_start))
    return utc_from_unix(value("SYNCTIME"), since_packet_s(0));
  if (!has_scan_start) return std::nullopt;
  return utc_from_mjd(value("STT_IMJD"),
                      value("STT_SMJD") + value("STT_OFFS") +
                          (header.number("PKTIDX") ? since_packet_s(value("PKTSTART")) : 0));
}

void read_guppi_source(const GuppiHeader& header, RecordingDescription& description) {
  description.source_name = header.text("SRC_NAME");
  description.observatory = observatory_named(header.text("TELESCOP"));
  description.right_ascension_hours = parse_right_ascension_hours(header.text("RA_STR"));
  description.declination_degrees = parse_declination_degrees(header.text("DEC_STR"));
  if (description.right_ascension_hours && description.declination_degrees) return;
  const std::optional<double> degrees = parse_sexagesimal(header.text("RA"));
  const bool is_angle = degrees && *degrees >= 0 && *degrees < 360;
  description.right_ascension_hours = is_angle ? std::optional(*degrees / 15) : std::nullopt;
  description.declination_degrees = parse_declination_degrees(header.text("DEC"));
}

class BlockJoiner {
 public:
  BlockJoiner(Layout& layout, int64_t overlap, int64_t packets_per_block)
      : layout_(layout), overlap_(overlap), packets_per_block_(packets_per_block) {}

  void add(const GuppiBlock& block) {
    const bool continues = last_ != nullptr && bridge_to(block);
    if (!continues)
      layout_.segments.push_back(
          {start_ / layout_.description.sample_rate_hz, block.center_frequency_hz, {}});
    Extent extent = block.extent;
    if (continues && shared_ > 0) {
      extent.offset += shared_ * layout_.stride_bytes;
      extent.samples -= shared_;
    }
    layout_.segments.back().extents.push_back(extent);
    last_ = &block;
  }

  void finish() {
    if (last_ != nullptr) mask_blocks(last_->unreadable_after);
    std::vector<std::string>& warnings = layout_.description.warnings;
    if (lost_blocks_ > 0)
      warnings.push_back(fmt::format("lost blocks, by PKTIDX: {}", lost_blocks_));
    if (bad_jumps_ > 0) {
      warnings.push_back(fmt::format(
          "backward or uneven jumps of PKTIDX, after which times may be wrong: {}", bad_jumps_));
    }
  }

 private:
  // At a segment's end, so that they count as unsearched.
  void mask_blocks(int64_t count) {
    const int64_t samples = count * (last_->extent.samples - overlap_);
    if (samples > 0) layout_.segments.back().extents.push_back({nullptr, 0, samples});
  }

  // Moves on to the block's start, and says whether it belongs to the same segment.
  bool bridge_to(const GuppiBlock& block) {
    const int64_t advance = last_->extent.samples - overlap_;
    const int64_t unreadable = last_->unreadable_after;
    const bool counted = packets_per_block_ > 0 && block.packet_index && last_->packet_index;
    const int64_t step = counted ? packets_per_block_ : 1;
    const int64_t rise = counted ? *block.packet_index - *last_->packet_index : 1 + unreadable;
    const bool is_even = rise > 0 && rise % step == 0;
    const int64_t lost = is_even ? rise / step - 1 : unreadable;
    start_ += static_cast<double>(advance) *
              std::max(static_cast<double>(rise) / static_cast<double>(step),
                       static_cast<double>(lost + 1));
    bad_jumps_ += is_even ? 0 : 1;
    if (is_even && counted) lost_blocks_ += static_cast<double>(lost);
    if (!is_even || lost > kMaxFilledBlocks + unreadable ||
        block.center_frequency_hz != last_->center_frequency_hz) {
      mask_blocks(std::min(lost, unreadable));
      return false;
    }
    shared_ = overlap_ - lost * advance;
    if (shared_ < 0) layout_.segments.back().extents.push_back({nullptr, 0, -shared_});
    return true;
  }

  Layout& layout_;
  int64_t overlap_;
  int64_t packets_per_block_;
  const GuppiBlock* last_ = nullptr;
  double start_ = 0;    // Of the block, in samples from the scan's first.
  int64_t shared_ = 0;  // Samples at the block's start that an earlier one has given.
  double lost_blocks_ = 0;
  int64_t bad_jumps_ = 0;
};

void note_guppi_choices(const GuppiHeader& header, const RecordingOptions& options,
                        Layout& layout) {
  RecordingDescription& description = layout.description;
  if (!options.polarisations && header.integer("NPOL") == 2) {
    description.inferred.emplace_back(
        "NPOL = 2 is taken as two polarisations; some programs mean one, for which give "
        "--polarisations 1");
  }
  if (layout.mirrored)
    description.inferred.emplace_back(
        "OBSBW is negative, so channels descend and their samples are conjugated");
  if (description.files.size() > 1) {
    description.inferred.push_back(
        fmt::format("one scan of {} files, by their names", description.files.size()));
  }
  if (!guppi_center_hz(header)) description.warnings.emplace_back("its header has no OBSFREQ");
  if (!description.start)
    description.warnings.emplace_back("its header has no usable STT_IMJD or SYNCTIME");
}

}  // namespace

Layout guppi_layout(const std::filesystem::path& path, const RecordingOptions& options) {
  Layout layout;
  RecordingDescription& description = layout.description;
  description.files = files_of_scan(path);
  const std::filesystem::path first_file = description.files.front();
  description.name = description.files.size() > 1 ? path.stem().stem() : path.stem();
  description.format = "guppi";

  const GuppiHeader header(*file_bytes(first_file), 0);
  const GuppiShape shape(header, options);
  settle_sample_rate(layout, guppi_rate_hz(header, shape), "TBIN", options);
  description.channels = shape.channels;
  description.polarisations = shape.polarisations;
  read_guppi_source(header, description);
  layout.type = {true, shape.is_float ? SampleType::Number::kFloat : SampleType::Number::kSigned,
                 shape.bits};
  layout.stride_bytes = shape.time_before_channel ? shape.frame_bytes() : shape.channel_bytes();
  layout.channels_per_antenna = shape.channels / shape.antennas;
  layout.channel_spacing_hz = shape.bandwidth_hz / layout.channels_per_antenna;
  layout.mirrored = shape.bandwidth_hz < 0;

  const std::vector<GuppiBlock> blocks = read_guppi_blocks(shape, options, layout);
  const int64_t step = packets_per_block(header, blocks);
  const double rate_hz = description.sample_rate_hz;
  description.start =
      guppi_start(header, samples_per_packet(header, shape, step, rate_hz), rate_hz);
  note_guppi_choices(header, options, layout);
  BlockJoiner joiner(layout, shape.overlap, step);
  for (const GuppiBlock& block : blocks) joiner.add(block);
  joiner.finish();
  if (blocks.empty()) layout.segments.push_back({0, guppi_center_hz(header), {}});
  return layout;
}

}  // namespace chirpgrid::recordings
