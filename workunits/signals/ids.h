// The ids, names and times by which a signal says where it comes from.

#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace chirpgrid {

using Seconds = std::chrono::duration<double>;
using Time = std::chrono::sys_time<Seconds>;

enum class ProjectId : int64_t {};
enum class RecordingId : int64_t {};
enum class StreamId : int64_t {};
enum class SearchId : int64_t {};
enum class UnitId : int64_t {};
enum class SignalId : int64_t {};

inline constexpr std::string_view kDefaultProject = "seti-like";
inline constexpr size_t kMaxUnitNameBytes = 256;

template <class Id>
constexpr int64_t number(Id id) {
  return static_cast<int64_t>(id);
}

}  // namespace chirpgrid
