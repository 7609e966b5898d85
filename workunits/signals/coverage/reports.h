// Coverage as people and programs read it. Commands, exports and the site all use these, so that
// they say the same.

#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "workunits/signals/coverage/coverage.h"

namespace chirpgrid {

// Such as "25.1%". Only the whole reads as "100%", and only nothing as "0%".
std::string share_text(double share);

// "partly added", "searching", "done", "cancelled" or "stuck".
std::string search_state(const SearchCoverage& coverage);
// The same, but a search that left something out is "done, with gaps".
std::string search_state_text(const SearchCoverage& coverage);

// The longest FFT, the thresholds, the sums and the weakest tone.
std::string depth_text(const SearchDepth& depth);
// What a search will have covered once its units are done, and why that is not all.
std::string outlook_text(const Coverage& coverage);
// One line with its settings, depth, share and gaps. Names in it are printable.
std::string search_text(const SearchCoverage& coverage);

// The same for the head of an export. Of many searches it gives the first few, and their number.
std::vector<std::string> heading_lines(const WorkTally& tally);

// A sentence for each thing that a list of this work's signals may lack. With none, it is whole. It
// does not repeat what heading_lines have said, if the reader has those.
std::vector<std::string> caveats(const WorkTally& tally, bool has_heading = false);

// The fields of its depth, `share` as searched_share, and its blinded ranges.
nlohmann::ordered_json coverage_json(const Coverage& coverage, double share);
// A row of `export --searches`. New fields go at the end.
nlohmann::ordered_json search_row_json(const SearchCoverage& coverage);

}  // namespace chirpgrid
