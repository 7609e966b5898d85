// The formats. Each throws InputError, without the file's name, and gives at least one segment.

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "workunits/recordings/bytes.h"
#include "workunits/recordings/layout.h"

namespace chirpgrid::recordings {

// Whether files of this format have a header or metadata.
bool is_self_describing_format(std::string_view format);
// GUPPI RAW, VDIF or DADA, whose channels are never a sound card's.
bool is_from_observatory(std::string_view format);
// "sigproc", "hdf5", "dada" or "vdif", if the content is of one of these.
std::string telescope_format_in(Bytes& bytes);

bool starts_like_wav(std::string_view first_bytes);
Layout wav_layout(const std::filesystem::path& path, const RecordingOptions& options);

bool starts_like_guppi(std::string_view first_bytes);
// Of the whole scan that the file belongs to.
Layout guppi_layout(const std::filesystem::path& path, const RecordingOptions& options);

bool starts_like_sdriq(std::string_view first_bytes);
Layout sdriq_layout(const std::filesystem::path& path, const RecordingOptions& options);

bool has_vdif_frames(Bytes& bytes);
Layout vdif_layout(const std::filesystem::path& path, const RecordingOptions& options);

bool starts_like_dada(std::string_view first_bytes);
// Of the whole observation that the file belongs to.
Layout dada_layout(const std::filesystem::path& path, const RecordingOptions& options);

// Their readers are in filterbank/filterbank.h.
bool starts_like_sigproc(std::string_view first_bytes);
bool starts_like_hdf5(std::string_view first_bytes);

Layout sigmf_layout(const std::filesystem::path& metadata_path, const RecordingOptions& options);
// In the order in which their samples lie.
std::vector<Layout> sigmf_archive_layouts(const std::filesystem::path& path,
                                          const RecordingOptions& options);

// For an extension without its dot, or a SigMF datatype.
std::optional<SampleType> headerless_sample_type(std::string_view name);
// What --format calls the type, such as cs16.
std::string format_name(SampleType type);
Layout headerless_layout(const std::filesystem::path& path, SampleType type,
                         const RecordingOptions& options);

// Files that would be misread as samples, and are known by their first bytes or their extension.

struct ForeignFormat {
  enum class Kind {
    kRadio,    // A recording that we cannot search.
    kArchive,  // One of the kinds that SigMF's archives come in.
    kText,     // As metadata and SETI@home's units are.
    kOther
  };

  Kind kind = Kind::kOther;
  std::string cause;  // A sentence that names the format, and says what to do.
};

std::optional<ForeignFormat> foreign_format_of(Bytes& bytes);

// For an extension in lower case, without its dot.
std::optional<ForeignFormat> foreign_format_named(std::string_view extension);

}  // namespace chirpgrid::recordings
