// What tells a visitor how to take part. None of it shows an invitation.

#pragma once

#include <string>

#include "pages/html.h"
#include "server/web/site.h"

namespace chirpgrid::server::web {

pages::Html how_to_join(const SiteOptions& site);
pages::Html client_card(const SiteOptions& site);
pages::Html team_joining_card(const SiteOptions& site, const std::string& team);

}  // namespace chirpgrid::server::web
