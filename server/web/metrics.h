#pragma once

#include <string>

#include "server/web/visit.h"

namespace chirpgrid::server::web {

// In Prometheus's text format.
std::string metrics_text(const Visit& visit);

}  // namespace chirpgrid::server::web
