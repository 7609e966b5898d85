#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "tests/operator/command_fixture.h"

namespace chirpgrid::server {

std::string id_of(auto id) { return std::to_string(number(id)); }

class Restore : public CommandFixture {
 protected:
  Restore() {
    add_units(8);
    db().execute("UPDATE folder_identity SET uses = 1");  // As if it had been served.
  }

  void back_up() { output({"backup", copy.root()}); }

  // The test bed keeps its open database, but no restore can find it.
  void lose_old_folder() {
    std::filesystem::create_directory(root / "elsewhere");
    std::filesystem::rename(folder.root(), root / "elsewhere/data");
  }

  std::string output_of_copy(const Words& words) {
    const ProcessResult result = run_command(copy.root(), words);
    EXPECT_EQ(result.exit_code, 0) << result.err;
    return result.out;
  }

  // "work", or else the reason for a wait or the refusal.
  static std::string answer_to(const LiveServer& server, const TestHost& host) {
    v1::SyncResponse sync;
    const grpc::Status status =
        Connection(server.address).call(host.token, host.sync_request(1), sync);
    if (!status.ok()) return status.error_message();
    const bool awaits_test =
        !sync.waits().empty() && sync.waits(0).reason() == v1::Wait::WORK_DELAYED;
    return sync.waits().empty() || awaits_test ? "work" : sync.waits(0).message();
  }

  static grpc::StatusCode manage(const LiveServer& server, const std::string& key,
                                 const v1::ManageAccountRequest& request = {}) {
    v1::ManageAccountResponse response;
    return Connection(server.address).call(key, request, response).error_code();
  }

  static grpc::StatusCode sign_up(const LiveServer& server, const std::string& invitation) {
    v1::RegisterRequest request = register_request("stranger");
    request.set_invitation(invitation);
    v1::RegisterResponse response;
    return Connection(server.address).call(request, response).error_code();
  }

  int64_t count_in_copy(const std::string& rows) {
    return copy.open().integer("SELECT count(*) FROM " + rows).value();
  }

  static v1::RegisterResponse registered(const Connection& connection,
                                         const v1::RegisterRequest& request) {
    v1::RegisterResponse response;
    EXPECT_TRUE(connection.call(request, response).ok());
    return response;
  }

  static v1::RegisterRequest with_key(const std::string& key) {
    v1::RegisterRequest request = register_request("");
    request.set_account_key(key);
    return request;
  }

  // Of a unit that the host has leased and searched.
  static v1::ReportRequest unsent_report(const Connection& connection, TestHost& host) {
    v1::SyncResponse sync;
    EXPECT_TRUE(connection.call(host.token, host.sync_request(1), sync).ok());
    v1::ReportRequest report = host.finish(sync.leases().at(0).id(), tiny_result());
    report.set_receipt(sync.leases(0).receipt());
    return report;
  }

  static grpc::StatusCode send(const Connection& connection, const std::string& token,
                               const v1::ReportRequest& report) {
    v1::ReportResponse response;
    return connection.call(token, report, response).error_code();
  }

  store::DataFolder copy{root / "copy"};
};

}  // namespace chirpgrid::server
