#include "server/base/request_limits.h"

#include <fmt/core.h>

#include "common/text.h"
#include "server/base/refusal.h"

namespace chirpgrid::server {

void require_protocol(uint32_t version) {
  if (version == kProtocolVersion) return;
  throw Refusal(Refusal::Kind::kUnsupported,
                fmt::format("this server speaks protocol {}, not {}", kProtocolVersion, version));
}

void require_at_most(int count, int limit, std::string_view what) {
  if (count <= limit) return;
  throw Refusal(Refusal::Kind::kInvalid, fmt::format("{} {}: the limit is {}", count, what, limit));
}

std::string require_name(std::string_view name, std::string_view what) {
  const auto refusal = [&](std::string_view fault) {
    return Refusal(Refusal::Kind::kInvalid, fmt::format("the {} {}", what, fault));
  };
  if (name.size() > kMaxNameBytes) {
    throw refusal(fmt::format("is longer than {} bytes", kMaxNameBytes));
  }
  try {
    return tidy_name(name);
  } catch (const std::invalid_argument& fault) {
    throw refusal(fault.what());
  }
}

}  // namespace chirpgrid::server
