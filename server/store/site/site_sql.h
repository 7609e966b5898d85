// Who may be named in public, as SQL. For the site's queries alone.

#pragma once

#include <cstdint>
#include <string_view>

#include "chirpgrid/v1/work.pb.h"

namespace chirpgrid::server::store {

// Of the account `a`.
inline constexpr std::string_view kAccountIsListed =
    "(a.key_hash IS NOT NULL AND NOT a.banned AND "
    " EXISTS (SELECT 1 FROM totals WHERE board = 1 AND subject_id = a.id AND credit > 0))";

// Of the host `h`, if its account is listed.
inline constexpr std::string_view kHostIsListed =
    "(NOT h.banned AND "
    " EXISTS (SELECT 1 FROM totals WHERE board = 3 AND subject_id = h.id AND credit > 0))";

inline const char* device_kind_name(int64_t kind) {
  if (kind == v1::Device::CUDA) return "cuda";
  return kind == v1::Device::CPU ? "cpu" : "other";
}

}  // namespace chirpgrid::server::store
