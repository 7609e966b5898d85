#include "server/accounts/rig_list.h"

#include <gmock/gmock.h>

#include <cmath>

#include "server/base/refusal.h"
#include "server/management/management.h"
#include "tests/server/test_bed.h"

namespace chirpgrid::server {
namespace {

struct RigList : testing::Test {
  void tell(const TestHost& host, const v1::HostHealth& health) {
    v1::SyncRequest request = host.sync_request(0);
    *request.mutable_health() = health;
    bed.send(host, request);
  }

  void rename(const TestHost& owner, HostId host, const std::string& name) {
    v1::ManageAccountRequest::HostName request;
    request.set_host_id(number(host));
    request.set_name(name);
    bed.step([&](const Context& context) { rename_rig(context, owner.account, request); });
  }

  v1::ManageAccountResponse list() {
    v1::ManageAccountResponse response;
    bed.step([&](const Context& context) { list_rigs(context, ada.account, response); });
    return response;
  }

  TestBed bed;
  TestHost ada = bed.join("Ada");
};

TEST_F(RigList, ContactAndTroubleAgeByTheServersClock) {
  v1::HostHealth health;
  health.set_last_trouble("the disk is full");
  health.set_last_trouble_age_s(100);
  tell(ada, health);
  bed.wait(Seconds(30));
  health.set_last_trouble_age_s(130);
  tell(ada, health);
  bed.sync(ada, 0);
  bed.wait(Seconds(3600));
  const auto rig = list().hosts(0);
  EXPECT_EQ(rig.silent_s(), 3600);
  EXPECT_EQ(rig.health().last_trouble(), "the disk is full");
  EXPECT_EQ(rig.health().last_trouble_age_s(), 3730);
}

TEST_F(RigList, OnlyItsOwnerNamesARig) {
  const std::string own_name = list().hosts(0).name();
  EXPECT_THROW(rename(bed.join("Eve"), ada.id, "mine"), Refusal);
  EXPECT_THROW(rename(ada, ada.id, "two\nlines"), Refusal);
  rename(ada, ada.id, "attic'); --");
  tell(ada, {});
  ASSERT_EQ(list().hosts_size(), 1);
  EXPECT_EQ(list().hosts(0).name(), "attic'); --");
  rename(ada, ada.id, "");
  EXPECT_EQ(list().hosts(0).name(), own_name);
}

TEST_F(RigList, AClustersReportsAreCleanedAndFitOneReply) {
  v1::HostHealth health;
  for (int worker = 0; worker < 70; ++worker) {
    v1::HostHealth::Device& device = *health.add_devices();
    device.set_reason("\x1b[2J" + std::string(300, 'r'));
    device.set_model(std::string(300, 'm'));
    device.set_units_per_hour(NAN);
  }
  for (int host = 0; host < 210; ++host) tell(bed.join_account_of(ada), health);
  bed.wait(Seconds(600));
  tell(ada, health);
  const v1::ManageAccountResponse response = list();
  EXPECT_EQ(response.hosts_size(), 211);
  EXPECT_LT(response.ByteSizeLong(), 4 << 20);
  ASSERT_EQ(response.hosts(0).health().devices_size(), 64);
  const v1::HostHealth::Device& device = response.hosts(0).health().devices(0);
  EXPECT_THAT(device.reason(), testing::AllOf(testing::StartsWith("\\x1"), testing::SizeIs(256)));
  EXPECT_FALSE(device.has_units_per_hour());
}

TEST_F(RigList, ADeletedAccountLeavesNothingOfItsRigs) {
  rename(ada, ada.id, "attic");
  const TestHost bob = bed.join("Bob");
  rename(bob, bob.id, "cellar");
  bed.step([&](const Context& context) { delete_account(context, ada.account); });
  EXPECT_EQ(bed.count("SELECT count(*) FROM rigs"), 1);
  EXPECT_EQ(bed.count("SELECT host_id FROM rigs"), number(bob.id));
}

}  // namespace
}  // namespace chirpgrid::server
