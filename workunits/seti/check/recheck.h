// Checks that every record of a result is true. Only another result shows that one is missing.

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

// Settles a difference between two results without a third search. Each record of one that the
// other lacks is recomputed, and either proves an omission or lies within rounding of a threshold.

struct Omission {
  std::optional<std::string> proven;  // What is missing.
  bool undecided = false;             // Something is missing that may or may not belong.
};

// What `witness` shows that `suspect` left out. The witness's records are computed in float64, but
// need not be all of the unit's. The suspect's coordinates must be in the plan.
Omission find_omission(const PreparedUnit& unit, const v1::Result& suspect,
                       const v1::Result& witness);

}  // namespace chirpgrid
