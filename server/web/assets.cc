#include "server/web/assets.h"

#include <fmt/core.h>

#include <map>

namespace chirpgrid::server::web {
namespace {

constexpr int kAssetLifetimeS = 24 * 3600;

struct EmbeddedFile {
  std::string_view hash;
  std::string_view content;
};

const std::map<std::string_view, EmbeddedFile>& embedded_files() {
  static const std::map<std::string_view, EmbeddedFile> kFiles{
#include "embedded_files.inc"
  };
  return kFiles;
}

// Empty for a file that is not served.
std::string_view asset_type(std::string_view name) {
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  return name.ends_with(".txt") ? "text/plain" : "";
}

}  // namespace

std::string_view embedded_file(std::string_view name) { return embedded_files().at(name).content; }

std::string asset_url(std::string_view name) {
  return fmt::format("/assets/{}?v={}", name, embedded_files().at(name).hash);
}

std::optional<Response> asset_response(std::string_view path) {
  constexpr std::string_view kFolder = "/assets/";
  if (path == "/robots.txt") path = "/assets/robots.txt";
  if (!path.starts_with(kFolder) || asset_type(path).empty()) return std::nullopt;
  const auto file = embedded_files().find(path.substr(kFolder.size()));
  if (file == embedded_files().end()) return std::nullopt;
  Response response;
  response.content_type = asset_type(path);
  response.body = file->second.content;
  response.etag = file->second.hash;
  response.max_age_s = kAssetLifetimeS;
  return response;
}

}  // namespace chirpgrid::server::web
