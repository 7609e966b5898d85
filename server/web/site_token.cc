#include "server/web/site_token.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/crypto.h"
#include "server/base/refusal.h"
#include "server/store/accounts/secrets.h"
#include "server/web/pages/html.h"

namespace chirpgrid::server::web {
namespace {

constexpr std::chrono::seconds kCookieLifetime = std::chrono::days(30);

// Cookies ignore ports, so each server on a machine needs a name of its own.
std::string token_cookie(const std::string& token) {
  return fmt::format("chirpgrid-{}={}; Path=/; Max-Age={}; HttpOnly; SameSite=Lax",
                     sha256_hex(token).substr(0, 8), token, kCookieLifetime.count());
}

}  // namespace

bool comes_from_operator(sqlite::Database& db, const Request& request) {
  // Elsewhere than in the API, a bearer token may be meant for a proxy.
  const bool is_given = !request.link_token.empty() ||
                        (!request.bearer_token.empty() && request.path.starts_with("/api/"));
  if (!is_given && request.cookie_values.empty()) return false;
  const std::string token = store::site_token(db);
  const auto is_token = [&](const std::string& given) { return is_same_secret(given, token); };
  if (!is_given) return std::ranges::any_of(request.cookie_values, is_token);
  if (is_token(request.link_token.empty() ? request.bearer_token : request.link_token)) return true;
  throw Refusal(Refusal::Kind::kForbidden,
                "that token is wrong, or has been replaced; gpuserver site-token prints it");
}

std::optional<Response> redirect_without_token(const Request& request) {
  if (request.link_token.empty() || !request.is_from_browser) return std::nullopt;
  Response response;
  response.status = 303;
  response.content_type = "text/plain";
  response.headers["Location"] = url_with(request.path, request.parameters);
  return response;
}

void mark_private(const Request& request, Response& response) {
  response.is_private = true;
  if (!request.link_token.empty())
    response.headers["Set-Cookie"] = token_cookie(request.link_token);
}

}  // namespace chirpgrid::server::web
