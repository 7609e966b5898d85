// Compares our result with SETI@home's own, more strictly than SETI@home's validator did.

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace chirpgrid {

// Takes the text of two result files, and returns a line for each record that has no partner of its
// own in the other. Best signals count as records, and order does not matter. An expected file
// with no record is a difference too, since it is most likely the wrong file.
std::vector<std::string> sah_differences(std::string_view expected, std::string_view found);

}  // namespace chirpgrid
