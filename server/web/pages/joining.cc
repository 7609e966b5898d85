#include "server/web/pages/joining.h"

#include "server/web/pages/site_parts.h"

namespace chirpgrid::server::web {
namespace {

// A team's name is a stranger's text, and visitors paste it into a shell. A backslash goes outside
// the quotes too, since fish would let it escape the closing one.
std::string within_shell_quotes(std::string_view text) {
  std::string word;
  for (const char letter : text) {
    word +=
        letter == '\'' || letter == '\\' ? std::string("'\\") + letter + '\'' : std::string{letter};
  }
  return word;
}

Html command_to_copy(std::string_view id, const Html& command) {
  return Html(R"(<div class="command"><code id="{0}">{1}</code>
<button type="button" data-copies="{0}" aria-live="polite" hidden>Copy</button></div>)",
              id, command);
}

// A line breaks before the flag, if it must.
Html flag_with(std::string_view flag, std::string_view value) {
  return Html("<span>{} '{}'</span>", flag, within_shell_quotes(value));
}

}  // namespace

// With no --project, a client works for all.
Html how_to_join(const SiteOptions& site) {
  const Html client = link_to("#client", "Get the client");
  if (site.join_address.empty()) {
    return Html(R"(<p class="note">Joining is by invitation. Ask the operator for the command. )"
                "{} first.</p>",
                client);
  }
  return command_to_copy("join", Html("gpuclient {}", flag_with("--server", site.join_address))) +
         Html(R"(<p class="note">{} first. Add <code>--name</code> and <code>--team</code> to )"
              "choose how you are listed.</p>",
              client);
}

Html client_card(const SiteOptions& site) {
  const Html download =
      site.client_url.empty()
          ? Html("Ask this server's operator for Chirpgrid's packages, tarball or source.")
          : Html("Download Chirpgrid from {}.", link_to(site.client_url, site.client_url));
  const Html steps(
      R"(<p><code>gpuclient</code> is free software for Linux. It searches on an NVIDIA,
AMD or Intel GPU, or else on the CPU.</p><ol class="steps"><li>{}</li>
<li>Install it in one of these ways:<dl><dt>Debian or Ubuntu packages</dt>
<dd><code>sudo apt install ./chirpgrid-client_*.deb ./chirpgrid-cuda_*.deb</code></dd>
<dt>The tarball, which needs no root</dt>
<dd><code>tar -xf chirpgrid-*.tar.gz &amp;&amp; cd chirpgrid-*/ &amp;&amp; export PATH="$PWD/bin:$PATH"</code></dd>
<dt>The source</dt><dd><code>./run build &amp;&amp; export PATH="$PWD/build/bin:$PATH"</code></dd></dl></li>
<li>Run <code>gpuclient probe</code> to see which devices it can use, and then {}.</li></ol>)",
      download,
      site.join_address.empty() ? "the command that the operator gives you"
                                : "the command at the top of this page");
  return Html(R"(<div id="client">{}</div>)", card("Get the client", steps));
}

Html team_joining_card(const SiteOptions& site, const std::string& team) {
  const Html member =
      Html("<p>If you have an account, run this on the machine that made it:</p>") +
      command_to_copy("set-team", Html("gpuclient account {}", flag_with("--set-team", team)));
  const Html client = link_to("/#client", "get the client");
  const Html newcomer =
      site.join_address.empty()
          ? Html("<p>If you are new, {}, ask the operator for the command to join, and add:</p>",
                 client) +
                command_to_copy("join", flag_with("--team", team))
          : Html("<p>If you are new, {} and run:</p>", client) +
                command_to_copy("join", Html("gpuclient {} {}", flag_with("--team", team),
                                             flag_with("--server", site.join_address)));
  return card("Join this team",
              member + newcomer + note("The team gets the credit that you earn from then on."));
}

}  // namespace chirpgrid::server::web
