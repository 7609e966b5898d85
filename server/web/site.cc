#include "server/web/site.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "common/crypto.h"
#include "server/base/refusal.h"
#include "server/base/throttled_log.h"
#include "server/store/accounts/secrets.h"
#include "server/store/reader.h"
#include "server/store/site/site_projects.h"
#include "server/web/assets.h"
#include "server/web/cache.h"
#include "server/web/http/http_server.h"
#include "server/web/messages.h"
#include "server/web/pages/pages.h"
#include "server/web/routes.h"

namespace chirpgrid::server::web {
namespace {

constexpr double kRequestsPerS = 10;
constexpr Seconds kRequestBurst{10};
constexpr size_t kResponseCacheBytes = size_t{32} << 20;
constexpr size_t kEtagDigits = 24;
constexpr const char* kBusy = "the site is busy; try again in a moment";

struct QueueRules {
  int niceness = 0;
  Seconds patience{};        // A request that has waited longer is turned away.
  Seconds cache_lifetime{};  // Of its responses.
};

// In the order of Queue. Pictures and statistics files have caches of their own.
constexpr std::array<QueueRules, 4> kQueueRules{{{5, Seconds(10), Seconds(3)},
                                                 {10, Seconds(10), Seconds(0)},
                                                 {10, Seconds(600), Seconds(0)},
                                                 {0, Seconds(10), Seconds(1)}}};

const QueueRules& rules_of(Queue queue) { return kQueueRules.at(static_cast<size_t>(queue)); }

Response error_response(const Request& request, unsigned status, const std::string& message) {
  const bool is_api = request.path.starts_with("/api/");
  Response response;
  response.status = status;
  response.content_type = is_api ? kJsonType : kHtmlType;
  response.body = is_api ? json_error_text(message) : error_page(status, message).str();
  return response;
}

unsigned http_status_of(Refusal::Kind kind) {
  if (kind == Refusal::Kind::kTryLater) return 429;
  if (kind == Refusal::Kind::kForbidden) return 403;
  return kind == Refusal::Kind::kInvalid ? 400 : 404;
}

Response make_response(const Route& route, const Visit& visit) {
  Response response;
  response.content_type = route.content_type;
  route.fill(visit, response);
  if (response.etag.empty()) response.etag = sha256_hex(response.body).substr(0, kEtagDigits);
  return response;
}

// With the public projects in it, making one private takes effect at once. A query counts only
// where it is read, or a visitor could have /metrics worked out so often that /healthz starved.
std::string cache_key(const Route& route, const Visit& visit) {
  std::string key = visit.request.path;
  if (route.parameters != nullptr) key = url_with(key, visit.request.parameters);
  for (const ProjectId project : store::visible_projects(visit.db, store::Audience::kPublic)) {
    key += fmt::format(" {}", number(project));
  }
  return key;
}

Response cached_response(const Route& route, const Visit& visit, Cache<Response>& cache) {
  const sqlite::Transaction snapshot(visit.db, sqlite::Transaction::Mode::kRead);
  const store::WorkBudget budget(visit.db);
  // The operator sees a new label at once, and nobody else sees what is private.
  if (visit.audience == store::Audience::kOperator) return make_response(route, visit);
  const std::string key = cache_key(route, visit);
  if (const Response* known = cache.find(key)) return *known;
  Response response = make_response(route, visit);
  cache.add(key, response, response.body.size());
  return response;
}

// The operator sees private signals, and everybody's hardware, with the site's token. It comes in a
// link, and a browser then keeps it as a cookie.
constexpr std::chrono::seconds kCookieLifetime = std::chrono::days(30);

// Cookies ignore ports, so each server on a machine needs a name of its own.
std::string token_cookie(const std::string& token) {
  return fmt::format("chirpgrid-{}={}; Path=/; Max-Age={}; HttpOnly; SameSite=Lax",
                     sha256_hex(token).substr(0, 8), token, kCookieLifetime.count());
}

// Throws Refusal for a wrong token that was given on purpose, so that nobody takes the public view
// for the whole.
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

// For a browser that follows the link: leads to the same page without the token, which could be
// copied from the address bar by mistake.
std::optional<Response> redirect_without_token(const Request& request) {
  if (request.link_token.empty() || !request.is_from_browser) return std::nullopt;
  Response response;
  response.status = 303;
  response.content_type = "text/plain";
  response.headers["Location"] = url_with(request.path, request.parameters);
  return response;
}

// Keeps a response to the operator out of every cache, and answers a link with the cookie.
void mark_private(const Request& request, Response& response) {
  response.is_private = true;
  if (!request.link_token.empty())
    response.headers["Set-Cookie"] = token_cookie(request.link_token);
}

Response response_to_operator(const Route& route, Visit visit, Cache<Response>& cache) {
  visit.audience = store::Audience::kOperator;
  std::optional<Response> response = redirect_without_token(visit.request);
  if (!response) response = cached_response(route, visit, cache);
  mark_private(visit.request, *response);
  return *std::move(response);
}

Response response_or_error(const Route& route, const Visit& visit, Cache<Response>& cache) {
  try {
    if (route.queue == Queue::kStatsFiles) return make_response(route, visit);
    return comes_from_operator(visit.db, visit.request) ? response_to_operator(route, visit, cache)
                                                        : cached_response(route, visit, cache);
  } catch (const Refusal& refusal) {
    return error_response(visit.request, http_status_of(refusal.kind()), refusal.what());
  } catch (const std::exception& error) {
    // The cause may name the server's files, so it goes to the log alone.
    log_recurring_error(fmt::format("the site could not serve {}: {}", route.path, error.what()));
    return error_response(visit.request, 503,
                          "the server could not answer that; a narrower question may help");
  }
}

Time wall_time() { return std::chrono::system_clock::now(); }

}  // namespace

// A thread of low priority, with a connection that cannot write.
struct QueueWorker {
  QueueWorker(const store::DataFolder& folder, Queue queue)
      : cache(kResponseCacheBytes, rules_of(queue).cache_lifetime), reader(folder) {
    reader.submit([niceness = rules_of(queue).niceness](sqlite::Database& db) {
      setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + niceness);
      store::make_read_only(db);
    });
  }

  Cache<Response> cache;
  store::Reader reader;
};

class Site::Dispatcher {
 public:
  Dispatcher(std::vector<Socket> sockets, const store::DataFolder& folder,
             Leaderboards& leaderboards, const SiteOptions& options)
      : state_{folder,
               leaderboards,
               options,
               wall_time(),
               PictureCache(folder),
               StatsFiles(folder.root() / "stats", stop_.get_token())},
        queues_{{{folder, Queue::kPages},
                 {folder, Queue::kPictures},
                 {folder, Queue::kStatsFiles},
                 {folder, Queue::kMonitoring}}},
        server_(std::move(sockets), {options.limits.connections, options.behind_proxy},
                [this](const Request& request, const Respond& respond) {
                  take(request, [this, respond](Response response) {
                    ++state_.responses_sent.at(response.status / 100);
                    respond(std::move(response));
                  });
                }) {}

  // What still waits is turned away, so that the server stops soon.
  ~Dispatcher() { stop_.request_stop(); }

 private:
  void take(Request request, const Respond& respond) {
    if (std::optional<Response> asset = asset_response(request.path)) {
      return respond(*std::move(asset));
    }
    const RouteMatch match = match_route(request.path);
    if (match.route == nullptr)
      return respond(error_response(request, 404, "there is no such page"));
    request.visitor.loopback &= !state_.options.limits.limit_loopback;
    if (!request.visitor.loopback && !limiter_.allow(request.visitor.network, 1)) {
      return respond(error_response(request, 429, "too many requests; try again in a moment"));
    }
    if (!enqueue(match, request, respond)) respond(error_response(request, 503, kBusy));
  }

  bool enqueue(const RouteMatch& match, const Request& request, const Respond& respond) {
    QueueWorker& queue = queues_.at(static_cast<size_t>(match.route->queue));
    const auto deadline = std::chrono::steady_clock::now() + rules_of(match.route->queue).patience;
    return queue.reader.submit([=, this, &queue](sqlite::Database& db) {
      if (stop_.stop_requested() || std::chrono::steady_clock::now() > deadline) {
        return respond(error_response(request, 503, kBusy));
      }
      const Visit visit{request, match.id, wall_time(), db, state_};
      respond(response_or_error(*match.route, visit, queue.cache));
    });
  }

  std::stop_source stop_;
  SiteState state_;
  RateLimiter limiter_{kRequestsPerS, kRequestBurst};
  std::array<QueueWorker, kQueueRules.size()> queues_;
  HttpServer server_;
};

Site::Site(std::vector<Socket> sockets, const store::DataFolder& folder, Leaderboards& leaderboards,
           const SiteOptions& options)
    : dispatcher_(std::make_unique<Dispatcher>(std::move(sockets), folder, leaderboards, options)) {
}

Site::~Site() = default;

}  // namespace chirpgrid::server::web
