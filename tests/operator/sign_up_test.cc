// Who may join, under what name, and with which keys.

#include <fcntl.h>
#include <unistd.h>

#include <regex>

#include "common/crypto.h"
#include "server/accounts/accounts.h"
#include "server/management/management.h"
#include "tests/operator/command_fixture.h"

namespace chirpgrid::server {
namespace {

class SignUp : public CommandFixture {
 protected:
  static std::string printed_invitation(const LiveServer& server) {
    const std::string out = server.process.out();
    std::smatch match;
    std::regex_search(out, match, std::regex("Join with: gpuclient --invitation (\\w+) --server"));
    return match[1];
  }

  static grpc::Status sign_up(const LiveServer& server, const std::string& invitation = "") {
    v1::RegisterRequest request = register_request("ada");
    request.set_invitation(invitation);
    v1::RegisterResponse response;
    return Connection(server.address).call(request, response);
  }

  v1::RegisterResponse registration(const v1::RegisterRequest& request,
                                    Caller caller = Caller::kLocal) {
    v1::RegisterResponse response;
    step([&](const Context& context) { response = register_host(context, request, caller); });
    return response;
  }

  uint64_t join_with(const std::string& key) {
    v1::RegisterRequest request = register_request("");
    request.set_account_key(key);
    return registration(request, Caller::kRemote).account().id();
  }

  void manage(const std::string& key, const v1::ManageAccountRequest& request) {
    step([&](const Context& context) {
      manage_account(context, authenticate_account(db(), key), request);
    });
  }

  // Runs the command at a terminal at which `answer` has been typed.
  ProcessResult run_at_terminal(const Words& words, const std::string& answer) {
    const OwnedDescriptor terminal(posix_openpt(O_RDWR | O_NOCTTY));
    EXPECT_TRUE(grantpt(terminal.get()) == 0 && unlockpt(terminal.get()) == 0);
    const std::string device = ptsname(terminal.get());
    const OwnedDescriptor held_open(::open(device.c_str(), O_RDWR | O_NOCTTY));
    EXPECT_EQ(::write(terminal.get(), answer.data(), answer.size()), std::ssize(answer));
    Words command{"sh", "-c", "exec \"$@\" <\"$0\"", device, built_program("gpuserver")};
    command.insert(command.end(), words.begin(), words.end());
    command.insert(command.end(), {"--data-dir", folder.root()});
    return run_process(command);
  }
};

TEST_F(SignUp, R18OnlyTheOperatorsMachineNeedsNoInvitationUnlessSignUpIsOpen) {
  EXPECT_THAT([&] { registration(register_request("eve"), Caller::kRemote); },
              is_refused(Refusal::Kind::kForbidden, "by invitation"));
  for (const auto& [flags, is_open] : std::vector<std::pair<Words, bool>>{
           {{}, true},
           {{"--limit-loopback"}, false},
           {{"--public-address", "example.org:443"}, false},
           {{"--invite-only"}, false},
           {{"--public-address", "example.org:443", "--open-sign-up"}, true}}) {
    SCOPED_TRACE(testing::PrintToString(flags));
    const LiveServer server(folder.root(), flags);
    EXPECT_EQ(sign_up(server).error_code(), is_open ? grpc::OK : grpc::PERMISSION_DENIED);
    EXPECT_EQ(Connection(server.address).status().invitation_needed(), !is_open);
    EXPECT_EQ(printed_invitation(server).empty(), is_open);
    EXPECT_TRUE(sign_up(server, printed_invitation(server)).ok());
    EXPECT_THAT(server.process.out(), Not(HasSubstr("--project")));
  }
  EXPECT_EQ(run({"--listen", "127.0.0.1:0", "--open-sign-up", "--invite-only"}).exit_code, 2);
}

TEST_F(SignUp, R18InvitationsAreListedAndCancelledAndTheirAccountsStay) {
  const std::string code = json({"invite", "--uses", "3", "--note", "the club"})["code"];
  std::string printed;
  {
    const LiveServer server(folder.root(), {"--limit-loopback"});
    printed = printed_invitation(server);
    for (const std::string& given : {printed, printed, code + "\r\n"}) {
      EXPECT_TRUE(sign_up(server, given).ok());
    }
    const nlohmann::json listed = json({"invite", "list"});
    ASSERT_EQ(listed.size(), 2);
    EXPECT_EQ(listed[0]["note"], "the club");
    EXPECT_EQ(listed[0]["uses_left"], 2);
    EXPECT_EQ(listed[1]["uses_left"], nullptr);
    EXPECT_EQ(listed[1]["accounts"], 2);

    output({"invite", "cancel", code});
    output({"invite", "cancel", "2"});
    expect_failure(run({"invite", "cancel", "2"}), "no invitation");
    EXPECT_THAT(sign_up(server, code).error_message(), HasSubstr("cancelled"));
    EXPECT_THAT(sign_up(server, printed).error_message(), HasSubstr("cancelled"));
    EXPECT_THAT(json({"invite", "list"}), IsEmpty());
    EXPECT_EQ(json({"status"})["accounts"], 3);
  }
  const LiveServer restarted(folder.root(), {"--limit-loopback"});
  EXPECT_NE(printed_invitation(restarted), printed);
  EXPECT_TRUE(sign_up(restarted, printed_invitation(restarted)).ok());
}

TEST_F(SignUp, R25NamesThatLookTheSameAreOneTeamAndBlankOnesAreRefused) {
  for (const std::string team :
       {"Lyra Club", "lyra club ", "\u00a0Lyra\u2003 Club\r\n", "\ufeffLy\u200bra Club\u200d"}) {
    v1::RegisterRequest request = register_request(" Ada\t");
    request.set_team_name(team);
    const v1::Account account = registration(request).account();
    EXPECT_EQ(account.name(), "Ada");
    EXPECT_EQ(account.team_name(), "Lyra Club");
  }
  for (const std::string blank : {" ", "\u200b", "\u3164\u2800", "\u0301 \u0301", "\u200d"}) {
    EXPECT_THAT([&] { join(blank); }, is_refused(Refusal::Kind::kInvalid, "is blank"));
  }
  for (const std::string name : {"\u0645\u06cc\u200c\u0631\u0648\u0645", "Zoe\u0308", "\u674e"}) {
    EXPECT_EQ(registration(register_request(name)).account().name(), name);
  }
}

TEST_F(SignUp, R26ARigKeyCanOnlyJoin) {
  const v1::RegisterResponse ada = registration(register_request("ada"));
  EXPECT_EQ(join_with(ada.rig_key() + "\r"), ada.account().id());
  v1::ManageAccountRequest deletion;
  deletion.set_delete_account(true);
  EXPECT_THAT([&] { manage(ada.rig_key(), deletion); },
              is_refused(Refusal::Kind::kForbidden, "can only join"));
  manage(ada.account_key(), deletion);
  EXPECT_THAT([&] { join_with(ada.rig_key()); }, is_refused(Refusal::Kind::kUnauthenticated));
}

TEST_F(SignUp, R26KeysAreReplacedAndRigsStay) {
  const v1::RegisterResponse ada = registration(register_request("ada"));
  const auto unknown = is_refused(Refusal::Kind::kUnauthenticated, "replaced");
  v1::ManageAccountRequest change;
  for (const std::string& weak : {std::string("1234"), ada.account_key()}) {
    change.set_new_rig_key(weak);
    EXPECT_THAT([&] { manage(ada.account_key(), change); }, is_refused(Refusal::Kind::kInvalid));
  }
  change.set_new_rig_key(random_hex(32));
  change.set_new_account_key(random_hex(32));
  manage(ada.account_key(), change);
  manage(change.new_account_key(), change);
  EXPECT_THAT([&] { manage(ada.account_key(), {}); }, unknown);
  EXPECT_THAT([&] { join_with(ada.rig_key()); }, unknown);
  EXPECT_EQ(join_with(change.new_rig_key()), ada.account().id());

  const std::string reset = json({"reset-key", "1"})["account_key"];
  EXPECT_THAT([&] { manage(change.new_account_key(), {}); }, unknown);
  EXPECT_THAT([&] { join_with(change.new_rig_key()); }, unknown);
  EXPECT_EQ(join_with(reset), ada.account().id());
  EXPECT_EQ(number(authenticate_host(db(), ada.host_token()).id), ada.host_id());
}

TEST_F(SignUp, ABannedVolunteerCannotPasteTheJoinCommandAgain) {
  {
    const LiveServer server(folder.root(), {"--limit-loopback"});
    ASSERT_TRUE(sign_up(server, printed_invitation(server)).ok());
    EXPECT_THAT(run({"ban", "--account", "1"}).err, HasSubstr("Cancelled invitation 1"));
    EXPECT_THAT(sign_up(server, printed_invitation(server)).error_message(),
                HasSubstr("cancelled"));
  }
  const LiveServer restarted(folder.root(), {"--limit-loopback"});
  EXPECT_TRUE(sign_up(restarted, printed_invitation(restarted)).ok());
}

TEST_F(SignUp, R26WhatCannotBeUndoneAsksFirst) {
  add_units(1);
  TestHost ada = join("ada");
  complete_one(ada);
  for (const Words& words : std::vector<Words>{{"delete-account", "1"},
                                               {"reset-key", "1"},
                                               {"revoke", "1"},
                                               {"ban", "--account", "1", "--recall"},
                                               {"recall", "--model", "Model A"},
                                               {"project", "remove", "seti-like"}}) {
    expect_failure(run_at_terminal(words, "\n"), "Go on? [y/N] gpuserver: nothing was changed");
  }
  expect_failure(run({"delete-account", "1"}), "add --yes");
  EXPECT_EQ(units().done(), 1);
  EXPECT_EQ(json({"hosts"}).at(0)["state"], "ok");
  EXPECT_EQ(run_at_terminal({"delete-account", "1"}, "Y\n").exit_code, 0);
  EXPECT_THAT(json({"hosts"}), IsEmpty());
}

}  // namespace
}  // namespace chirpgrid::server
