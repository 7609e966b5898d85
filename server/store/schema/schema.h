#pragma once

#include <span>
#include <string_view>

namespace chirpgrid::server::store {

// The numbered migrations. A released one never changes.
std::span<const std::string_view> migrations();

}  // namespace chirpgrid::server::store
