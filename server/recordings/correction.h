// Correcting a recording that was added with a wrong centre, start, rate or order of I and Q.
//
// Every unit, result and lease holds the tuning that it was made with, and a result is checked
// against its unit. So the old searches are removed, and the recording is searched afresh.

#pragma once

#include <string>
#include <vector>

#include "server/recordings/queue_search.h"

namespace chirpgrid::server {

// Lines for the operator: what differs from the stored reading, and what goes with it.
std::vector<std::string> describe_correction(sqlite::Database& db,
                                             const store::RecordingRow& stored,
                                             const RecordingDescription& description,
                                             const SearchPlan& plan);

// For a stored reading that stays: what differs, and how to remove it.
std::string describe_other_reading(const store::RecordingRow& stored,
                                   const RecordingDescription& description);

// A correction drops finished work, so this throws InputError where the new reading may be the
// wrong one: it lacks a flag that the stored one was given, or that one's file is another that
// still exists.
void require_a_correction(const store::RecordingRow& stored,
                          const RecordingDescription& description, const RecordingOptions& options);

// Leaves one recording of the job's samples, with its tuning. It is the oldest of `other_readings`,
// which keeps its id and labels. Throws InputError, before anything is removed, if the job would
// not fit on the disk.
void correct_recording(const store::DataFolder& folder, store::Writer& writer,
                       const SearchToQueue& job, const SearchPlan& plan,
                       const std::vector<store::RecordingRow>& other_readings);

}  // namespace chirpgrid::server
