// How `add` takes in one recording, and what it tells the operator meanwhile.

#pragma once

#include <set>
#include <string>
#include <vector>

#include "server/commands/add.h"
#include "server/commands/add_destination.h"

namespace chirpgrid::server {

class RecordingAdder {
 public:
  // Throws InputError for bad settings.
  RecordingAdder(AddDestination& destination, const RecordingRequest& request);

  // Throws InputError. It may have appended its summary by then, if some units went in.
  void add(Recording& recording, std::vector<AddedRecording>& summaries);

 private:
  std::vector<store::RecordingRow> readings_to_correct(const Recording& recording,
                                                       const RecordingIdentity& identity,
                                                       const SearchPlan& plan);
  [[nodiscard]] std::string estimate(const SearchPlan& plan) const;

  AddDestination& to_;
  const RecordingRequest& request_;
  std::string settings_;
  double fleet_operations_per_s_ = 0;
  std::set<RecordingId> added_recordings_;
};

}  // namespace chirpgrid::server
