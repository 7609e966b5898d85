#include <array>
#include <cctype>

#include "common/version.h"
#include "server/web/assets.h"
#include "server/web/pages/pages.h"

namespace chirpgrid::server::web {
namespace {

Html site_menu(std::string_view section) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kEntries{
      {{"/", "Home"},
       {"/leaderboard", "Leaderboards"},
       {"/recordings", "Recordings"},
       {"/signals", "Signals"},
       {"/events", "Events"},
       {"/status", "Status"}}};
  Html menu;
  for (const auto& [path, label] : kEntries) {
    menu += Html(R"(<a href="{}" aria-current="{}">{}</a>)", path,
                 path == section ? "page" : "false", label);
  }
  return menu;
}

}  // namespace

Html whole_page(std::string_view title, std::string_view section, const Html& content) {
  return Html(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0} · Chirpgrid</title>
<link rel="icon" href="{1}">
<link rel="stylesheet" href="{2}">
<link rel="stylesheet" href="{3}">
<link rel="stylesheet" href="{4}">
<link rel="stylesheet" href="{9}">
<script src="{5}" defer></script>
</head>
<body>
<a class="skip" href="#content">Skip to the content</a>
<header><div>
<a class="brand" href="/"><img src="{1}" alt="" width="28" height="28">Chirpgrid</a>
<nav aria-label="Sections">{6}</nav>
</div></header>
<main id="content" tabindex="-1">
{7}
</main>
<footer><div>
<span>Chirpgrid {8}. Times are UTC.</span>
<a href="/api/v1/openapi.json">JSON API</a>
<a href="/stats/tables.xml">BOINC statistics</a>
</div></footer>
</body>
</html>
)",
              title, asset_url("icon.svg"), asset_url("base.css"), asset_url("components.css"),
              asset_url("charts.css"), asset_url("copy.js"), site_menu(section), content, version(),
              asset_url("recordings.css"));
}

Html error_page(unsigned status, const std::string& message) {
  std::string_view title = "Please try again";
  if (status == 400) title = "That address has a mistake";
  if (status == 403) title = "That link does not work";
  if (status == 404) title = "Nothing here";
  std::string sentence = message + '.';
  sentence.front() = static_cast<char>(std::toupper(sentence.front()));
  return whole_page(
      title, "",
      Html(R"(<div class="error"><p class="eyebrow">Error {}</p><h1>{}</h1>)"
           R"(<p>{}</p><p><a class="button" href="/">Go to the home page</a></p></div>)",
           status, title, sentence));
}

}  // namespace chirpgrid::server::web
