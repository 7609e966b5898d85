// Checks that every record of a result is true. Nothing here shows that none is missing.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "chirpgrid/v1/seti.pb.h"
#include "workunits/seti/exact/prepared_unit.h"

namespace chirpgrid {

struct Recheck {
  std::optional<std::string> fault;  // The first that was found.
  v1::Result exact;                  // With no fault: the records as recomputed, and no trace.
};

// The result may hold anything. The work is at most what confirming a correct one takes.
Recheck recheck_result(const PreparedUnit& unit, const v1::Result& result);

// No correct result of this plan serialises to more.
size_t max_result_bytes(const Plan& plan);

// Nothing if the bytes are no Result, or have more fields than one of this plan can. A parsed
// message may take a hundred times the memory of its bytes, so they are counted first.
std::optional<v1::Result> parse_untrusted_result(const Plan& plan, std::string_view bytes);

// As "the spike at pair 12, bin 345, position 6".
std::string describe_record(const v1::SetiRecord& record);

}  // namespace chirpgrid
