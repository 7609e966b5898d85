// The files that are built into the program.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "server/web/http/http.h"

namespace chirpgrid::server::web {

// It must exist.
std::string_view embedded_file(std::string_view name);

// It changes with the content, so browsers may keep what they get from it.
std::string asset_url(std::string_view name);

// Nothing if the path is not an asset's.
std::optional<Response> asset_response(std::string_view path);

}  // namespace chirpgrid::server::web
