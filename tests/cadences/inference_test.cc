#include "workunits/signals/events/inference.h"

#include <gmock/gmock.h>

#include <map>
#include <sstream>

namespace chirpgrid {
namespace {

class Inference : public testing::Test {
 protected:
  // Scans of five minutes, each of the next source. "|" is a pause of an hour.
  void observe(const std::string& sources, double center_hz = 1420e6) {
    std::istringstream words(sources);
    for (std::string source; words >> source; now_s += source == "|" ? 3600 : 330) {
      if (source == "|") continue;
      RecordingFacts& scan = scans.emplace_back();
      scan.name = "scan";
      scan.source_name = source;
      scan.start = Time(Seconds(now_s));
      scan.duration_s = 300;
      scan.center_frequency_hz = center_hz;
      scan.sample_rate_hz = 1e6;
    }
  }

  // A letter for each scan's cadence, which is a capital on target. "-" is for none.
  std::string roles() {
    std::vector<RecordingFacts*> all;
    for (RecordingFacts& scan : scans) all.push_back(&scan);
    notes = infer_cadences(all).notes;
    std::map<std::string, int> numbers;
    std::string letters;
    for (const RecordingFacts& scan : scans) {
      const int number =
          scan.cadence.empty() ? 0 : numbers.emplace(scan.cadence, numbers.size()).first->second;
      letters +=
          scan.cadence.empty() ? '-' : static_cast<char>((scan.off_target ? 'a' : 'A') + number);
    }
    return letters;
  }

  std::string roles_of(const std::string& sources) {
    scans.clear();
    observe(sources);
    return roles();
  }

  std::vector<RecordingFacts> scans;
  std::vector<std::string> notes;
  double now_s = 1677326400;
};

TEST_F(Inference, FindsPlainPatterns) {
  EXPECT_EQ(roles_of("A B A C A D"), "AaAaAa");
  EXPECT_THAT(notes, testing::ElementsAre(testing::HasSubstr(
                         "A_20230225T120000 has 3 on target (A) and 3 off target (B, C, D)")));
  EXPECT_EQ(roles_of("X X_OFF X X_OFF X X_OFF"), "AaAaAa");
  EXPECT_EQ(roles_of("X_S X_R X_S X_R"), "AaAa");
  EXPECT_EQ(roles_of("X_OFF X X_OFF X"), "aAaA");
  EXPECT_EQ(roles_of("X X_OFF"), "Aa");
  EXPECT_EQ(roles_of("B A C A D A"), "aAaAaA");
}

TEST_F(Inference, SeparatesCadences) {
  EXPECT_EQ(roles_of("3C295 A B A C A D E F E G E H"), "-AaAaAaBbBbBb");
  EXPECT_EQ(roles_of("A B A C A E F E G E"), "AaAaABbBbB");
  EXPECT_EQ(roles_of("A B A C | A B A C"), "AaAaBbBb");
}

TEST_F(Inference, InfersNothingThatIsNotPlain) {
  for (const char* sources : {"A B C D E F", "A A A A", "A B A B A B", "A B A", "A | B | A | C | A",
                              "A A B B C C", "A Hoffleit A Hoffleit", "A B_OFF"}) {
    EXPECT_THAT(roles_of(sources), testing::Each('-')) << sources;
    EXPECT_THAT(notes, testing::IsEmpty());
  }
}

TEST_F(Inference, JoinsTheFilesOfEachNode) {
  for (const double center_hz : {1420e6, 1420.5e6, 1500e6}) {
    now_s = 0;
    observe("A B A C", center_hz);
  }
  EXPECT_EQ(roles(), "AaAaAaAaAaAa");
}

TEST_F(Inference, KeepsANameAsScansComeAndGo) {
  observe("A B A C A D");
  const RecordingFacts first = scans.front();
  scans.erase(scans.begin());
  EXPECT_EQ(roles(), "-AaAa");
  const std::string name = scans[1].cadence;
  scans.push_back(first);
  EXPECT_EQ(roles(), "aAaAaA");
  scans.erase(scans.begin() + 2);
  EXPECT_EQ(roles(), "aAAaA");
  EXPECT_THAT(scans, testing::Each(testing::Field(&RecordingFacts::cadence, name)));
  EXPECT_THAT(notes, testing::IsEmpty());
}

TEST_F(Inference, LeavesWhatTheUserGave) {
  observe("A B A C A D");
  scans[1].off_target_is_given = true;
  scans[5].cadence_is_given = true;
  EXPECT_EQ(roles(), "AAAaA-");
}

TEST_F(Inference, TakesTheFirstSourceOfANamedCadenceForItsTarget) {
  observe("A B | A B");
  for (RecordingFacts& scan : scans) {
    scan.cadence = "mine";
    scan.cadence_is_given = true;
  }
  EXPECT_EQ(roles(), "AaAa");
  EXPECT_EQ(scans[1].cadence, "mine");
}

}  // namespace
}  // namespace chirpgrid
