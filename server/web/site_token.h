// The operator sees private signals, and everybody's hardware, with the site's token. It comes in a
// link, and a browser then keeps it as a cookie.

#pragma once

#include <optional>

#include "common/sqlite.h"
#include "server/web/http/http.h"

namespace chirpgrid::server::web {

// Throws Refusal for a wrong token that was given on purpose, so that nobody takes the public view
// for the whole.
bool comes_from_operator(sqlite::Database& db, const Request& request);

// For a browser that follows the link: leads to the same page without the token, which could be
// copied from the address bar by mistake.
std::optional<Response> redirect_without_token(const Request& request);

// Keeps a response to the operator out of every cache but the site's own, and answers a link with
// the cookie.
void mark_private(const Request& request, Response& response);

}  // namespace chirpgrid::server::web
