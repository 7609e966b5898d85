#include "server/accounts/invitations.h"

#include "common/crypto.h"
#include "common/text.h"
#include "server/base/refusal.h"
#include "server/base/request_limits.h"
#include "server/store/accounts/secrets.h"

namespace chirpgrid::server {
namespace {

constexpr size_t kInvitationBytes = 12;

std::string invitation_hash(std::string_view code) {
  return sha256_hex(trimmed(code.substr(0, kMaxTextBytes)));
}

}  // namespace

bool needs_invitation(const Policy& policy, Caller caller) {
  return policy.invite_only || (caller == Caller::kRemote && !policy.open_sign_up);
}

void admit_new_account(const Context& context, Caller caller, std::string_view code) {
  if (!needs_invitation(context.policy, caller)) return;
  if (store::use_invitation(context.db, invitation_hash(code))) return;
  throw Refusal(Refusal::Kind::kForbidden,
                code.empty() ? "this server takes new accounts by invitation: ask its operator "
                               "for the whole join command, or for a code to give as --invitation"
                             : "that invitation is unknown, cancelled or used up");
}

NewInvitation create_invitation(const Context& context, int uses, const std::string& note) {
  const std::string code = random_hex(kInvitationBytes);
  return {store::insert_invitation(context.db, invitation_hash(code), std::nullopt, uses,
                                   cleaned(note, kMaxTextBytes), context.now),
          code};
}

std::string join_command_invitation(const Context& context) {
  for (const store::Invitation& live : store::live_invitations(context.db)) {
    if (live.printed_code) return *live.printed_code;
  }
  std::string code = random_hex(kInvitationBytes);
  store::insert_invitation(context.db, invitation_hash(code), code, std::nullopt,
                           "in the join command", context.now);
  return code;
}

void cancel_invitation(sqlite::Database& db, const std::string& id_or_code) {
  if (store::cancel_invitation(db, id_or_code, invitation_hash(id_or_code))) return;
  throw Refusal(Refusal::Kind::kNotFound,
                "no invitation that can still be used has that id or code: see `invite list`");
}

}  // namespace chirpgrid::server
