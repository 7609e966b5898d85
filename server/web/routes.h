// Every path of the site. A released one stays for ever.

#pragma once

#include <google/protobuf/descriptor.h>

#include <functional>
#include <span>
#include <string_view>

#include "server/web/visit.h"

namespace chirpgrid::server::web {

// Each has a thread, so that one kind of request never waits for another.
enum class Queue : uint8_t { kPages, kPictures, kStatsFiles, kMonitoring };

struct Route {
  std::string_view path;  // It may hold one {id}.
  Queue queue = Queue::kPages;
  std::string_view content_type;
  std::function<void(const Visit&, Response&)> fill;  // It may throw Refusal.

  // For the OpenAPI description, which leaves out the routes that have no name.
  std::string_view name{};
  std::string_view summary{};
  const google::protobuf::Descriptor* parameters = nullptr;  // If null, the cache ignores a query.
  const google::protobuf::Descriptor* answer = nullptr;
};

inline constexpr std::string_view kHtmlType = "text/html; charset=utf-8";
inline constexpr std::string_view kJsonType = "application/json";

std::span<const Route> all_routes();

struct RouteMatch {
  const Route* route = nullptr;
  int64_t id = 0;
};

RouteMatch match_route(std::string_view path);

}  // namespace chirpgrid::server::web
