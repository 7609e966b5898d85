// Whole pages. Those that take a visit throw Refusal.

#pragma once

#include <string>
#include <string_view>

#include "pages/html.h"
#include "server/web/visit.h"

namespace chirpgrid::server::web {

using pages::Html;

Html home_page(const Visit& visit);
Html leaderboard_page(const Visit& visit);
Html user_page(const Visit& visit);
Html team_page(const Visit& visit);
Html host_page(const Visit& visit);
Html signals_page(const Visit& visit);
Html signal_page(const Visit& visit);
Html recordings_page(const Visit& visit);
Html recording_page(const Visit& visit);
Html events_page(const Visit& visit);
Html event_page(const Visit& visit);
Html status_page(const Visit& visit);

Html error_page(unsigned status, const std::string& message);

// What they all have around their content. `section` is the path of its entry in the menu.
Html whole_page(std::string_view title, std::string_view section, const Html& content);

}  // namespace chirpgrid::server::web
