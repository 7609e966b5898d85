#include "server/scheduler/mirror_urls.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace chirpgrid::server {
namespace {

constexpr size_t kMaxMirrors = 8;
constexpr size_t kMaxMirrorUrlBytes = 400;

// Every volunteer sees the URL, so it may hold no password. A file's name is put after it, so it
// may hold no query.
bool is_plain_folder_url(const std::string& url) {
  if (!url.starts_with("http://") && !url.starts_with("https://")) return false;
  const size_t host = url.find("//") + 2;
  const auto is_plain = [](char c) { return c > ' ' && c <= '~' && c != '?' && c != '#'; };
  return url.size() <= kMaxMirrorUrlBytes && url.find('/', host) > host &&
         url.find('@') > url.find('/', host) && std::ranges::all_of(url, is_plain);
}

}  // namespace

std::vector<std::string> checked_mirrors(std::vector<std::string> urls) {
  if (urls.size() > kMaxMirrors) {
    throw std::invalid_argument(fmt::format("there can be at most {} mirrors", kMaxMirrors));
  }
  for (std::string& url : urls) {
    const std::string given = url;
    if (!url.ends_with('/')) url += '/';
    if (url.ends_with("://") || !is_plain_folder_url(url)) {
      throw std::invalid_argument(fmt::format(
          "\"{}\" is not a folder's http:// or https:// URL: ASCII, with no password or query",
          given));
    }
  }
  return urls;
}

std::vector<std::string> mirror_urls(const std::vector<std::string>& mirrors,
                                     const std::string& samples_sha256, uint64_t turn) {
  std::vector<std::string> urls;
  urls.reserve(mirrors.size());
  for (size_t i = 0; i < mirrors.size(); ++i) {
    urls.push_back(fmt::format("{}{}/{}", mirrors[(turn + i) % mirrors.size()],
                               samples_sha256.substr(0, 2), samples_sha256));
  }
  return urls;
}

}  // namespace chirpgrid::server
