#include "server/web/http/http_server.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <sys/stat.h>

#include <array>
#include <cstring>
#include <optional>
#include <stdexcept>
#include "common/assert.h"
#include "common/sleep.h"

namespace chirpgrid::server::web {
namespace {

constexpr unsigned kMaxHttpConnections = 4096;
// The library counts a connection until it has seen that it was shut down.
constexpr unsigned kMaxClosingConnections = 256;
constexpr unsigned kIdleTimeoutS = 20;

constexpr std::array<std::pair<const char*, const char*>, 4> kFixedHeaders{{
    {"Content-Security-Policy",
     "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
     "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    // Other sites' scripts may read what is public. With a star, browsers show them no response
    // to a request that had a cookie.
    {"Access-Control-Allow-Origin", "*"},
}};

// What a request keeps from its headers to its end: its response, once that has come.
using Exchange = std::optional<Response>;

std::string_view request_header(MHD_Connection* connection, const char* name) {
  const char* value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
  return value == nullptr ? "" : value;
}

using NamedValues = std::vector<std::pair<std::string, std::string>>;

NamedValues values_of(MHD_Connection* connection, MHD_ValueKind kind) {
  const auto keep = [](void* list, MHD_ValueKind, const char* name, const char* value) {
    if (value != nullptr) static_cast<NamedValues*>(list)->emplace_back(name, value);
    return MHD_YES;
  };
  NamedValues values;
  MHD_get_connection_values(connection, kind, keep, &values);
  return values;
}

int socket_of(MHD_Connection* connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

Peer direct_peer_of(MHD_Connection* connection) {
  const sockaddr* address =
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
  sockaddr_storage storage{};
  std::memcpy(&storage, address,
              address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6));
  return peer_of(storage);
}

Peer visitor_of(MHD_Connection* connection, bool behind_proxy) {
  Peer peer = direct_peer_of(connection);
  if (!peer.loopback && !behind_proxy) return peer;
  std::string forwarded;
  for (const auto& [name, list] : values_of(connection, MHD_HEADER_KIND)) {
    // A proxy appends the address that it saw. All before that is the visitor's own claim.
    if (strcasecmp(name.c_str(), "X-Forwarded-For") == 0)
      forwarded = list.substr(list.find_last_of(", ") + 1);
  }
  return forwarded.empty() ? peer : peer_of(fmt::format("ip:{}:0", forwarded));
}

Request read_request(MHD_Connection* connection, const char* path, bool behind_proxy) {
  Request request;
  request.path = path;
  request.visitor = visitor_of(connection, behind_proxy);
  request.is_from_browser = request_header(connection, "Accept").starts_with("text/html");
  for (const auto& [name, value] : values_of(connection, MHD_GET_ARGUMENT_KIND)) {
    if (!value.empty()) request.parameters[name] = value;
  }
  if (auto token = request.parameters.extract("token")) request.link_token = token.mapped();
  constexpr std::string_view kScheme = "Bearer ";
  const std::string_view authorization = request_header(connection, "Authorization");
  if (authorization.starts_with(kScheme)) {
    request.bearer_token = authorization.substr(kScheme.size());
  }
  for (const auto& [name, value] : values_of(connection, MHD_COOKIE_KIND))
    request.cookie_values.push_back(value);
  return request;
}

std::string cache_control(const Response& response) {
  if (response.is_private) return "private, no-store";
  return response.max_age_s > 0 ? fmt::format("max-age={}", response.max_age_s) : "no-cache";
}

// Null if the file cannot be read.
MHD_Response* content_of(Response& response) {
  if (response.file.empty()) {
    return MHD_create_response_from_buffer(response.body.size(), response.body.data(),
                                           MHD_RESPMEM_MUST_COPY);
  }
  const int file = ::open(response.file.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return nullptr;
  struct stat facts {};
  ::fstat(file, &facts);
  return MHD_create_response_from_fd64(facts.st_size, file);
}

MHD_Result send_response(MHD_Connection* connection, Response& response) {
  const std::unique_ptr<MHD_Response, void (*)(MHD_Response*)> content(content_of(response),
                                                                       MHD_destroy_response);
  if (!content) return MHD_NO;
  const auto add_header = [&](const char* name, const std::string& value) {
    MHD_add_response_header(content.get(), name, value.c_str());
  };
  for (const auto& [name, value] : kFixedHeaders) add_header(name, value);
  add_header("Content-Type", response.content_type);
  add_header("Cache-Control", cache_control(response));
  for (const auto& [name, value] : response.headers) add_header(name.c_str(), value);
  unsigned status = response.status;
  if (status == MHD_HTTP_METHOD_NOT_ALLOWED) add_header("Allow", "GET, HEAD");
  if (status == MHD_HTTP_TOO_MANY_REQUESTS || status == MHD_HTTP_SERVICE_UNAVAILABLE) {
    add_header("Retry-After", "5");
  }
  if (!response.etag.empty()) {
    const std::string etag = fmt::format("\"{}\"", response.etag);
    add_header("ETag", etag);
    if (request_header(connection, "If-None-Match").find(etag) != std::string_view::npos) {
      status = MHD_HTTP_NOT_MODIFIED;
    }
  }
  return MHD_queue_response(connection, status, content.get());
}

}  // namespace

struct HttpServer::Callbacks {
  // It is called when the headers are in, when the request is whole, and after it is resumed.
  static MHD_Result on_request(void* server, MHD_Connection* connection, const char* path,
                               const char* method, const char* /*version*/, const char* /*body*/,
                               size_t* body_size, void** state) {
    if (std::strcmp(method, "GET") != 0 && std::strcmp(method, "HEAD") != 0) {
      Response refusal;
      refusal.status = MHD_HTTP_METHOD_NOT_ALLOWED;
      refusal.content_type = "text/plain";
      refusal.body = "This site is read-only.\n";
      return send_response(connection, refusal);
    }
    if (*state == nullptr) {
      *state = std::make_unique<Exchange>().release();
      return MHD_YES;
    }
    if (*body_size > 0) return MHD_NO;
    auto& exchange = *static_cast<Exchange*>(*state);
    auto& self = *static_cast<HttpServer*>(server);
    if (!exchange) return hand_over(self, connection, path, exchange);
    self.connections_.set_phase(socket_of(connection), ConnectionTable::Phase::kSending);
    return send_response(connection, *exchange);
  }

  static MHD_Result hand_over(HttpServer& server, MHD_Connection* connection, const char* path,
                              Exchange& exchange) {
    const Request request = read_request(connection, path, server.options_.behind_proxy);
    {
      const std::scoped_lock lock(server.mutex_);
      if (server.stopping_) return MHD_NO;
      ++server.unanswered_;
    }
    server.connections_.set_phase(socket_of(connection), ConnectionTable::Phase::kAnswering);
    MHD_suspend_connection(connection);
    server.handler_(request, [&server, connection, &exchange](Response response) {
      exchange = std::move(response);
      MHD_resume_connection(connection);
      const std::scoped_lock lock(server.mutex_);
      CHIRPGRID_ASSERT(server.unanswered_ > 0);
      if (--server.unanswered_ == 0) server.all_answered_.notify_all();
    });
    return MHD_YES;
  }

  static void on_end(void* server, MHD_Connection* connection, void** state,
                     MHD_RequestTerminationCode /*why*/) {
    const std::unique_ptr<Exchange> exchange(
        static_cast<Exchange*>(std::exchange(*state, nullptr)));
    static_cast<HttpServer*>(server)->connections_.set_phase(socket_of(connection),
                                                             ConnectionTable::Phase::kReceiving);
  }

  // The library closes a socket only after it has told of that.
  static void on_connection(void* server, MHD_Connection* connection, void** /*state*/,
                            MHD_ConnectionNotificationCode event) {
    ConnectionTable& table = static_cast<HttpServer*>(server)->connections_;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) return table.remove(socket_of(connection));
    table.add(socket_of(connection), direct_peer_of(connection).network);
  }
};

HttpServer::HttpServer(std::vector<Socket> sockets, const Options& options, Handler handler)
    : options_(options),
      handler_(std::move(handler)),
      connections_(kMaxHttpConnections,
                   options.behind_proxy ? 0 : options.connections_per_address) {
  for (Socket& socket : sockets) {
    MHD_Daemon* daemon =
        MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0, nullptr,
                         nullptr, Callbacks::on_request, this, MHD_OPTION_LISTEN_SOCKET,
                         socket.release(), MHD_OPTION_NOTIFY_COMPLETED, Callbacks::on_end, this,
                         MHD_OPTION_NOTIFY_CONNECTION, Callbacks::on_connection, this,
                         MHD_OPTION_CONNECTION_LIMIT, kMaxHttpConnections + kMaxClosingConnections,
                         MHD_OPTION_CONNECTION_TIMEOUT, kIdleTimeoutS, MHD_OPTION_END);
    if (daemon == nullptr) throw std::runtime_error("cannot start the HTTP server");
    daemons_.emplace_back(daemon, MHD_stop_daemon);
  }
  deadline_keeper_ = std::jthread([this](const std::stop_token& stop) {
    while (sleep_unless_stopped(stop, std::chrono::seconds(1))) {
      connections_.end_overdue();
    }
  });
}

// The library must not be stopped while a connection is suspended.
HttpServer::~HttpServer() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  all_answered_.wait(lock, [&] { return unanswered_ == 0; });
}

}  // namespace chirpgrid::server::web
