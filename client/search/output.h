// Where a search's rows go.

#pragma once

#include <cstdint>
#include <string>

#include "workunits/signals/events/event.h"
#include "workunits/signals/exports/export.h"

namespace chirpgrid {

// The file gets all of it or stays as it was, and nothing else is left behind.
void save_uninterrupted(const std::string& file, std::string_view content);

// By the file's ending. Throws std::invalid_argument.
std::string row_format_of(const std::string& file);

// Without a file they go to standard output. A file gets all of them or stays as it was. What was
// searched goes to standard error, unless a table has said it.
void write_rows(Catalogue& catalogue, int64_t rows, const WorkTally& work,
                const std::string& format, const std::string& file);
// The same for events, in place of the signals.
void write_events(std::span<const Event> events, const WorkTally& work, const std::string& format,
                  const std::string& file);
// A table after the signals' own, or on standard error if those are for a program to read.
void show_events(std::span<const Event> events, const std::string& format_of_rows);

}  // namespace chirpgrid
