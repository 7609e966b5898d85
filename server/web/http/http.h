// Requests and responses, as plain values.

#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "server/rpc/peer.h"

namespace chirpgrid::server::web {

using Parameters = std::map<std::string, std::string>;

// `path` with a query: `parameters` after `changes`, where an empty value removes one.
std::string url_with(std::string_view path, Parameters parameters, const Parameters& changes = {});

struct Request {
  std::string path;
  Parameters parameters;  // Decoded, and without those that are empty.
  Peer visitor;
  bool is_from_browser = false;  // It asks for HTML by name.

  // The ways in which the site's token may come.
  std::string link_token;  // The parameter `token`, which is not among the others.
  std::string bearer_token;
  std::vector<std::string> cookie_values;
};

struct Response {
  unsigned status = 200;
  std::string content_type;
  std::string body;
  std::filesystem::path file;  // Sent in place of the body.
  std::string etag;            // Without its quotes. With one, a repeated request gets 304.
  int max_age_s = 0;           // How long a browser may use it without asking.
  bool is_private = false;     // Nobody may store it.
  std::map<std::string, std::string> headers;
};

// To be called once, from any thread.
using Respond = std::function<void(Response)>;

}  // namespace chirpgrid::server::web
