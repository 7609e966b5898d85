#include "server/commands/serve.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <string>

#include "common/environment.h"
#include "common/net/listening_socket.h"
#include "common/open_file.h"
#include "common/version.h"
#include "server/base/throttled_log.h"
#include "server/management/housekeeper.h"
#include "server/management/restore.h"
#include "server/rpc/rpc_server.h"
#include "server/signals/upkeep.h"
#include "server/store/accounts/accounts.h"
#include "server/store/accounts/secrets.h"
#include "server/validation/test_stock.h"
#include "server/web/site.h"

namespace chirpgrid::server {
namespace {

// With no --project, a client works for every project that there is or will be.
// Secrets go to standard output, apart from the log. `invitation` is empty if none is needed.
void print_join_command(const std::string& join_address, const std::string& invitation) {
  fmt::print("Join with: gpuclient{} --server '{}'\n",
             invitation.empty() ? "" : " --invitation " + invitation, join_address);
}

void print_private_link(const ListeningSockets& http, const std::string& site_token) {
  fmt::print("See private signals at: http://{}:{}/signals?token={}\n",
             http.all_interfaces ? "localhost" : http.host, http.port, site_token);
}

constexpr Seconds kCheckDrainTime{5};

// Threads inherit the mask, so these signals go to sigwait alone.
sigset_t block_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size then acts like a full disk.
  return signals;
}

void raise_open_file_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

std::string join_address(const ServeOptions& options, const ListeningSockets& listening,
                         const TlsIdentity& identity) {
  std::array<char, HOST_NAME_MAX + 1> machine{};
  gethostname(machine.data(), HOST_NAME_MAX);
  std::string address = options.public_address;
  if (address.empty()) {
    address = fmt::format("{}:{}", listening.all_interfaces ? machine.data() : listening.host,
                          listening.port);
    if (listening.loopback_only) return address;
  }
  // An operator's certificate is vouched for by its authority, and a pin would not outlive it.
  if (!options.tls_certificate.empty()) return address;
  return fmt::format("{}#sha256={}", address, identity.certificate_sha256);
}

TlsIdentity chosen_identity(const store::DataFolder& folder, const ServeOptions& options) {
  if (!options.tls_certificate.empty()) {
    return read_tls_identity(options.tls_certificate, options.tls_key);
  }
  sqlite::Database db = folder.open();
  if (!std::filesystem::exists(folder.tls_identity()) && store::count_registrations(db) > 0) {
    spdlog::warn(
        "{} is missing, so this start makes a new certificate, which the rigs that have joined "
        "from other machines will refuse. To keep them, put the file back from a backup and "
        "restart",
        folder.tls_identity().string());
  }
  return own_tls_identity(folder.tls_identity());
}

struct StartSecrets {
  std::string invitation;  // Empty if the join command needs none.
  std::string site_token;
};

// It writes only what is new, so that a server can start again on a full disk.
StartSecrets prepare_start(store::Committer& committer, Caller joiners) {
  StartSecrets secrets;
  committer.submit_and_wait([&](const Context& context, store::UploadSpool&) {
    warn_if_restored(context.db, context.now);
    if (needs_invitation(context.policy, joiners)) {
      secrets.invitation = join_command_invitation(context);
    }
    secrets.site_token = store::site_token(context.db);
  });
  return secrets;
}

std::unique_ptr<web::Site> start_site(ListeningSockets http, const store::DataFolder& folder,
                                      Leaderboards& leaderboards, const ServeOptions& options,
                                      const std::string& address, const StartSecrets& secrets) {
  if (http.sockets.empty()) {
    spdlog::info("for a web site and metrics, add --http HOST:PORT");
    return nullptr;
  }
  auto site = std::make_unique<web::Site>(
      std::move(http.sockets), folder, leaderboards,
      web::SiteOptions{secrets.invitation.empty() ? address : "", options.policy, options.limits,
                       options.http_behind_proxy, options.client_url});
  spdlog::info("the site is at http://{}:{}/", http.host, http.port);
  print_private_link(http, secrets.site_token);
  return site;
}

}  // namespace

void serve(const store::DataFolder& folder, const ServeOptions& options) {
  const sigset_t stop_signals = block_stop_signals();
  raise_open_file_limit();
  store::lighten_sqlite();
  ListeningSockets listening = listen_on(options.listen);
  ListeningSockets http = options.http.empty() ? ListeningSockets() : listen_on(options.http);
  // An upgrade of the database takes the lock for itself, so it comes first.
  static_cast<void>(folder.open_or_create());
  const OpenFile lock(folder.server_lock(), O_RDONLY | O_CREAT);
  if (!lock.try_lock()) {
    throw std::runtime_error("another gpuserver is serving " + folder.root().string());
  }
  finish_restore(folder);
  const TlsIdentity identity = chosen_identity(folder, options);

  store::Committer committer(folder, options.policy);
  const bool joiners_are_local = listening.loopback_only && !options.limits.limit_loopback;
  const StartSecrets secrets =
      prepare_start(committer, joiners_are_local ? Caller::kLocal : Caller::kRemote);
  CheckPool checks(folder, committer,
                   options.check_threads > 0 ? options.check_threads : usable_cores());
  const std::jthread housekeeping = start_housekeeping(committer, checks);
  const std::jthread test_stock(keep_test_stock, folder, std::ref(committer), !joiners_are_local);
  Leaderboards leaderboards(folder);
  leaderboards.keep_ready();
  const SignalKeeper signals(folder, committer, log_recurring_error);
  Handlers handlers(folder, committer, checks, leaderboards, options.limits);
  {
    const RpcServer server(std::move(listening.sockets), identity, options.limits, handlers);
    const std::string address = join_address(options, listening, identity);
    print_join_command(address, secrets.invitation);
    const auto site = start_site(std::move(http), folder, leaderboards, options, address, secrets);
    std::fflush(stdout);
    spdlog::info("gpuserver {} keeps its data in {}", version(), folder.root().string());
    spdlog::info("listening on {}:{}", listening.host, listening.port);
    int signal = 0;
    sigwait(&stop_signals, &signal);
    spdlog::info("stopping: finishing the calls and checks under way");
  }
  checks.drain(kCheckDrainTime);
}

}  // namespace chirpgrid::server
