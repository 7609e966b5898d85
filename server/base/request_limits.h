// The limits that the .proto files state.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/text.h"

namespace chirpgrid::server {

inline constexpr uint32_t kProtocolVersion = 1;

inline constexpr size_t kMaxRequestBytes = size_t{256} << 10;
inline constexpr size_t kMaxReportBytes = size_t{64} << 20;
inline constexpr size_t kMaxUnitSettingsBytes = size_t{1} << 20;

inline constexpr size_t kMaxNameBytes = 64;
inline constexpr size_t kMaxTextBytes = 256;
inline constexpr int kMaxAnalyses = 8;
inline constexpr int kMaxShortList = 64;
inline constexpr int kMaxLongList = 1024;
inline constexpr int kMaxHeldLeases = 8192;

// These throw Refusal.
void require_protocol(uint32_t version);
void require_at_most(int count, int limit, std::string_view what);
// Gives the name as it is to be stored. It may be empty.
std::string require_name(std::string_view name, std::string_view what);

}  // namespace chirpgrid::server
