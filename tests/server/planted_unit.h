#pragma once

#include "chirpgrid/v1/seti.pb.h"
#include "workunits/seti/exact/prepared_unit.h"

namespace chirpgrid::server {

// A small unit with signals of all five types, and its right result.
struct PlantedUnit {
  v1::Unit unit;
  PreparedUnit prepared;
  v1::Result result;
};
const PlantedUnit& planted_unit();

// The result of a client that leaves one search out and is otherwise correct.
v1::Result result_without_search(PreparedUnit unit, v1::Detection::Type type);

// The result without its weakest detection of a type.
v1::Result result_omitting(v1::Result result, v1::Detection::Type type);

}  // namespace chirpgrid::server
