#include "common/text.h"

#include <gtest/gtest.h>

namespace chirpgrid {
namespace {

TEST(Printable, KeepsAnyScript) { EXPECT_EQ(printable("Zoë 電波 <b>"), "Zoë 電波 <b>"); }

TEST(Printable, EscapesWhatCouldControlATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\r\n"), R"(a\x1b[2J\x0d\x0a)");
  EXPECT_EQ(printable(std::string_view("a\0b", 3)), R"(a\x00b)");
  EXPECT_EQ(printable("\u009b"), R"(\xc2\x9b)");
  EXPECT_EQ(printable(std::string{'\xe2', '\x80', '\xae'}), R"(\xe2\x80\xae)");  // Right to left.
}

TEST(Printable, EscapesWhatIsNotUtf8) {
  EXPECT_EQ(printable("caf\xe9!"), R"(caf\xe9!)");
  EXPECT_EQ(printable("\xe9\x9b"), R"(\xe9\x9b)");
}

TEST(TextTable, AlignsByColumnsOnTheScreen) {
  TextTable table({{"Name"}, {"Credit", TextTable::Align::kRight}, {"Team"}});
  table.add_row({"電波星", "7", ""});
  table.add_row({"a\n", "1234567", "Zoë"});
  EXPECT_EQ(table.str(),
            "Name     Credit  Team\n"
            "電波星        7\n"
            "a\\x0a   1234567  Zoë\n");
}

TEST(TidyName, DropsWhatCannotBeSeenButKeepsJoinersBetweenLetters) {
  EXPECT_EQ(tidy_name("\u00a0A\u200bda \u3000L\u200d"), "Ada L");
  EXPECT_EQ(tidy_name("a\u200db"), "a\u200db");
  EXPECT_THROW(tidy_name("\u3164\u0301"), std::invalid_argument);
  EXPECT_THROW(tidy_name("a\u2028b"), std::invalid_argument);
}

TEST(FirstMatch, StaysWithinALineAndTakesAnyBytes) {
  EXPECT_EQ(first_match("NAME=x\nID=caf\xe9\nID_LIKE=y", "^ID=([^#]*)$"), "caf\xe9");
  EXPECT_EQ(first_match("NAME=x", "^ID=(.*)"), "");
}

TEST(FoldCase, CoversEveryScriptAndKeepsOtherBytes) {
  EXPECT_EQ(fold_case("Ada ÅSA Жук 星 \xff"), "ada åsa жук 星 \xff");
  EXPECT_EQ(fold_case("ΟΔΟΣ"), fold_case("οδος"));
}

}  // namespace
}  // namespace chirpgrid
