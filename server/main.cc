#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "common/cli/command_line.h"
#include "server/commands/command_line.h"
#include "server/commands/serve.h"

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

void add_mirror_option(CLI::App& app, Policy& policy) {
  const auto set = [&policy](const std::vector<std::string>& urls) {
    if (urls.size() > kMaxMirrors) {
      throw CLI::ValidationError("--mirror",
                                 fmt::format("there can be at most {} mirrors", kMaxMirrors));
    }
    policy.sample_mirrors.clear();
    for (const std::string& given : urls) {
      const std::string url = given.ends_with('/') ? given : given + '/';
      if (url.ends_with("://") || !is_plain_folder_url(url)) {
        throw CLI::ValidationError("--mirror",
                                   fmt::format("\"{}\" is not a folder's http:// or https:// URL: "
                                               "ASCII, with no password or query",
                                               given));
      }
      policy.sample_mirrors.push_back(url);
    }
  };
  as_setting(app.add_option_function<std::vector<std::string>>(
                 "--mirror", set, "HTTP copies of the samples folder, which clients try first"))
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("URL,...");
}

void add_serve_options(CLI::App& app, ServeOptions& options) {
  const auto setting = [&](const std::string& flag, auto& value, const std::string& help) {
    return as_setting(app.add_option(flag, value, help));
  };
  const auto seconds = [&](const std::string& flag, Seconds& span, const std::string& help) {
    const auto set = [&span](double value) { span = Seconds(value); };
    as_setting(app.add_option_function<double>(flag, set, help))->check(CLI::Range(1.0, 2e6));
  };
  setting("--listen", options.listen, "Off loopback, only TLS is served (default: 127.0.0.1:50051)")
      ->type_name("HOST:PORT");
  setting("--http", options.http, "Serve the web site, its API and metrics here (default: off)")
      ->type_name("HOST:PORT");
  as_setting(app.add_flag("--http-behind-proxy", options.http_behind_proxy,
                          "Take visitors' addresses from X-Forwarded-For"));
  setting("--client-url", options.client_url, "Where the site sends visitors to get the client")
      ->check([](const std::string& url) {
        return url.starts_with("https://") || url.starts_with("http://")
                   ? ""
                   : "it must start with https:// or http://";
      })
      ->type_name("URL");
  setting("--public-address", options.public_address,
          "Where volunteers reach this server; implies --limit-loopback")
      ->type_name("HOST:PORT");
  setting("--tls-cert", options.tls_certificate, "PEM, with its chain (default: a self-made one)")
      ->type_name("FILE");
  setting("--tls-key", options.tls_key, "The key of --tls-cert")->type_name("FILE");
  as_setting(app.add_flag("--open-sign-up", options.policy.open_sign_up,
                          "Let anybody join and get the samples, with no invitation"));
  as_setting(app.add_flag("--invite-only", options.policy.invite_only,
                          "Ask for an invitation even on this machine"));
  setting("--check-threads", options.check_threads, "For checking results (default: every core)")
      ->check(CLI::Range(1, 1024));
  seconds("--min-deadline", options.policy.min_deadline, "Of a lease, in seconds (default: 900)");
  seconds("--max-deadline", options.policy.max_deadline,
          "Of a lease, in seconds (default: 7 days)");
  setting("--max-call-rate", options.limits.calls_per_s,
          "A second, for each address and each account (default: 500)")
      ->check(CLI::PositiveNumber);
  setting("--max-signup-rate", options.limits.signups_per_hour,
          "An hour, for each address (default: 20)")
      ->check(CLI::PositiveNumber);
  setting("--max-connections", options.limits.connections, "For each address (default: 512)")
      ->check(CLI::PositiveNumber);
  as_setting(app.add_flag("--limit-loopback", options.limits.limit_loopback,
                          "Treat callers on this machine as strangers, as behind a tunnel"));
}

void serve_as_told(const store::DataFolder& folder, ServeOptions options) {
  if (options.policy.open_sign_up && options.policy.invite_only) {
    throw CLI::ValidationError("--open-sign-up and --invite-only exclude each other");
  }
  // A public address may be a tunnel's, through which strangers come from loopback.
  options.limits.limit_loopback |= !options.public_address.empty();
  if (options.tls_certificate.empty() != options.tls_key.empty()) {
    throw CLI::ValidationError("--tls-cert and --tls-key go together");
  }
  try {
    serve(folder, options);
  } catch (const std::invalid_argument& error) {
    throw CLI::ValidationError(options.http.empty() ? "--listen" : "--listen or --http",
                               error.what());
  }
}

int run_gpuserver(int argc, const char* const* argv) {
  CLI::App app(
      "Hands out work units, checks the results and keeps the credit. Without a command, "
      "it serves.",
      "gpuserver");
  app.footer("Example: gpuserver --listen 0.0.0.0:50051");
  app.require_subcommand(0, 1);
  const ChosenFolder folder(app);
  ServeOptions options;
  add_serve_options(app, options);
  add_mirror_option(app, options.policy);
  add_recording_commands(app, folder);
  add_work_commands(app, folder);
  add_export_command(app, folder);
  add_label_command(app, folder);
  add_cutout_command(app, folder);
  add_people_commands(app, folder);
  add_access_commands(app, folder);
  app.final_callback([&] {
    if (app.get_subcommands().empty()) serve_as_told(folder.new_or_existing(), options);
  });
  return run_command_line(app, argc, argv);
}

}  // namespace
}  // namespace chirpgrid::server

int main(int argc, char** argv) { return chirpgrid::server::run_gpuserver(argc, argv); }
