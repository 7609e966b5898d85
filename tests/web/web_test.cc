// The site's small parts. The Python tests beside this one try it whole.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/socket.h>

#include <random>

#include "common/open_file.h"
#include "common/text.h"
#include "pages/charts.h"
#include "pages/figures.h"
#include "server/store/reader.h"
#include "server/web/cache.h"
#include "server/web/http/connection_table.h"
#include "server/web/http/http.h"
#include "tests/support/temp_folder.h"

namespace chirpgrid::server::web {
namespace {

using namespace pages;
using namespace std::chrono_literals;

TEST(Html, EscapesTextOnceAndMarkupNever) {
  const Html inner("<i>{}</i>", "<&\"'>");
  EXPECT_EQ(Html("<b>{}{:.1f}</b>", inner, 2.0).str(), "<b><i>&lt;&amp;&quot;&#39;&gt;</i>2.0</b>");
}

TEST(Html, SpellsOutWhatXmlForbids) {
  EXPECT_EQ(escaped("ë\x01\xff\xef\xbf\xbf"), R"(ë\x01\xff\xef\xbf\xbf)");
}

TEST(Html, AQueryKeepsItsValuesApart) {
  EXPECT_EQ(url_with("/a", {{"b", "x&y=ë"}, {"c", "1"}}, {{"c", ""}, {"d", "2"}}),
            "/a?b=x%26y%3D%C3%AB&d=2");
}

TEST(Figures, ReadWell) {
  EXPECT_EQ(grouped(-1234567.891, 2), "−1,234,567.89");
  EXPECT_EQ(grouped(-0.001, 2), "0.00");
  EXPECT_EQ(amount_text(0.04214), "0.0421");
  EXPECT_EQ(amount_text(999.9), "1,000");
  EXPECT_EQ(bytes_text(141.0 * (1 << 30)), "141 GiB");
  EXPECT_EQ(bytes_text(1536), "1.5 KiB");
  EXPECT_EQ(percent_text(0.99999), "99.9%");
  EXPECT_EQ(percent_text(1e-9), "<0.1%");
  EXPECT_EQ(date_text(86'400 * 31), "1 Feb 1970");
}

TEST(Axis, HasAFewUnlikeTicksWithinAnyRange) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> exponent(-7, 10);
  for (int trial = 0; trial < 2000; ++trial) {
    const double from = std::pow(10, exponent(random)) * (trial % 2 == 0 ? 1 : -1);
    const double span = trial % 7 == 0 ? 0 : std::pow(10, exponent(random));
    const Axis axis = number_axis(from, from + (trial % 3 == 0 ? -span : span), "");
    ASSERT_THAT(axis.ticks.size(), testing::AllOf(testing::Ge(2), testing::Le(7))) << trial;
    ASSERT_NE(axis.ticks[0].label, axis.ticks[1].label) << trial;
    ASSERT_NEAR(axis.percent(axis.ticks.back().value), 50, 50.1) << trial;
  }
}

TEST(Cache, DropsWhatIsOldAndStaysWithinItsSize) {
  Cache<int> cache(2500, 10s);
  const auto start = std::chrono::steady_clock::now();
  cache.add("a", 1, 1000, start);
  cache.add("b", 2, 1000, start + 1s);
  cache.add("c", 3, 1000, start + 2s);
  EXPECT_EQ(cache.find("a", start + 2s), nullptr);
  EXPECT_THAT(cache.find("b", start + 2s), testing::Pointee(2));
  EXPECT_EQ(cache.find("b", start + 11s), nullptr);
  EXPECT_THAT(cache.find("c", start + 11s), testing::Pointee(3));
}

class Connections : public testing::Test {
 protected:
  using Phase = ConnectionTable::Phase;

  int connect(const std::string& network, std::chrono::seconds after) {
    std::array<int, 2> ends{};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data());
    pairs_.emplace_back(ends[0], ends[1]);
    table.add(ends[0], network, start + after);
    return ends[0];
  }

  // A letter for each connection: open, or ended.
  std::string states() {
    std::string letters;
    for (const auto& [near, far] : pairs_) {
      char byte = 0;
      letters += recv(far.get(), &byte, 1, 0) == 0 ? 'e' : 'o';
    }
    return letters;
  }

  ConnectionTable table{4, 2};
  ConnectionTable::Clock::time_point start = ConnectionTable::Clock::now();

 private:
  std::vector<std::pair<OwnedDescriptor, OwnedDescriptor>> pairs_;
};

TEST_F(Connections, R23ARequestAndAResponseEachHaveADeadline) {
  connect("a", 0s);
  table.set_phase(connect("b", 0s), Phase::kSending, start);
  table.set_phase(connect("c", 0s), Phase::kAnswering, start);
  table.end_overdue(start + 19s);
  EXPECT_EQ(states(), "ooo");
  table.end_overdue(start + 21s);
  EXPECT_EQ(states(), "eoo");
  table.end_overdue(start + 11min);
  EXPECT_EQ(states(), "eeo");
}

TEST_F(Connections, R23ANewcomerTakesThePlaceOfTheSlowestOfItsNetworkOrOfAll) {
  table.set_phase(connect("a", 0s), Phase::kAnswering, start);
  connect("b", 1s);
  connect("c", 2s);
  connect("c", 3s);
  connect("c", 4s);
  EXPECT_EQ(states(), "ooeoo");
  connect("d", 5s);
  EXPECT_EQ(states(), "oeeooo");
}

TEST(SiteConnection, CannotWriteOrWorkForEver) {
  const TempFolder folder;
  sqlite::Database db(folder / "test.db");
  store::make_read_only(db);
  EXPECT_THROW(db.execute("CREATE TABLE t (x)"), sqlite::Error);
  constexpr std::string_view kCount =
      "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ?) SELECT max(i) FROM n";
  {
    const store::WorkBudget budget(db);
    EXPECT_EQ(db.integer(kCount, 1000), 1000);
    EXPECT_THROW(db.integer(kCount, -1), sqlite::Error);
  }
  EXPECT_EQ(db.integer(kCount, 1000), 1000);
}

}  // namespace
}  // namespace chirpgrid::server::web
