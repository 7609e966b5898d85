// Flags, filters, formats and pictures.

#include <png.h>

#include <sstream>

#include "server/signals/catalogue.h"
#include "tests/science/observatory.h"

namespace chirpgrid::server {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Export : public Observatory {
 protected:
  static constexpr MadeUpTone kSteady{.start_hz = 150.2, .power = 0.4};
  static constexpr MadeUpTone kRising{.start_hz = -200, .drift_hz_per_s = 1.5, .power = 0.2};
  static constexpr MadeUpTone kFalling{.start_hz = 40, .drift_hz_per_s = -1.2, .power = 0.05};
  static constexpr std::string_view kName = "=cmd|a: \"b\",c";

  Export() {
    add(std::string(kName), Scene(500, 17, {kSteady, kRising, kFalling}),
        {"--max-drift", "2", "--start", "2024-03-01T12:00:00Z"});
    search();
  }

  // Their drifts tell them apart.
  std::vector<int64_t> drifts(const Words& flags) const {
    std::vector<int64_t> tenths;
    for (const Rows& row : signals(flags)) {
      tenths.push_back(std::llround(10 * row["drift_hz_per_s"].get<double>()));
    }
    return tenths;
  }
};

TEST_F(Export, FiltersAndOrders) {
  EXPECT_THAT(drifts({}), ElementsAre(0, 15, -12));
  EXPECT_THAT(drifts({"--sort", "frequency"}), ElementsAre(15, -12, 0));
  EXPECT_THAT(drifts({"--sort", "drift", "--limit", "2"}), ElementsAre(-12, 0));
  EXPECT_THAT(drifts({"--min-drift", "1", "--max-drift", "1.3"}), ElementsAre(-12));
  EXPECT_THAT(drifts({"--min-frequency", "1420e6", "--max-frequency", "1420000100"}),
              ElementsAre(-12));
  EXPECT_THAT(drifts({"--min-power", "130", "--unflagged", "--project", "seti-like"}),
              ElementsAre(15));
  EXPECT_THAT(drifts({"--type", "pulse,triplet"}), IsEmpty());
  EXPECT_THAT(drifts({"--min-time", "17"}), IsEmpty());
  EXPECT_THAT(run({"export", "--recording", "absent"}).err, HasSubstr("no recording absent"));
  EXPECT_EQ(run({"export", "--detections", "--unflagged"}).exit_code, 2);
  EXPECT_EQ(run({"export", "--min-frequency", "1421M", "--max-frequency", "1420M"}).exit_code, 2);

  sqlite::Database db = folder.open();
  SignalQuery page;
  page.without_flags = {Flag::kZeroDrift};
  page.offset = 1;
  EXPECT_NEAR(list_signals(db, page).at(0).signal.drift_hz_per_s, -1.2, 0.05);
  EXPECT_EQ(count_signals(db, page, 10), 2);
  page.projects.emplace();
  EXPECT_THAT(list_signals(db, page), IsEmpty());
}

TEST_F(Export, MasksAndOffTargetRecordingsFlagAndNeverDelete) {
  output({"mask", "add", "1420000100", "1420000200"});
  EXPECT_THAT(drifts({"--with", "masked,zero-drift"}), ElementsAre(0));
  // Two minutes on, the rising tone has gone on rising. Another lies where the falling one was.
  const MadeUpTone risen{kRising.frequency_hz(120), kRising.drift_hz_per_s, 0.1};
  add("off", Scene(500, 17, {risen, {30, 0, 0.1}}, 2),
      {"--max-drift", "2", "--start", "2024-03-01T12:02:00Z", "--off-target"});
  search();
  EXPECT_THAT(drifts({"--recording", "1"}), ElementsAre(0, 15, -12));
  EXPECT_THAT(drifts({"--recording", "1", "--with", "off-target"}), ElementsAre(15));
  EXPECT_THAT(drifts({"--unflagged"}), ElementsAre(-12));
  EXPECT_THAT(run({"export", "--format", "sigmf"}).err, HasSubstr("--recording"));
  EXPECT_THAT(run({"export", "--format", "dat"}).err, HasSubstr("several observations"));
}

TEST_F(Export, FormatsSayTheSameAndTextStaysText) {
  const Rows rows = signals();
  EXPECT_EQ(rows[0]["frame"], "topocentric");
  EXPECT_THAT(rows[0]["time_utc"].get<std::string>(), testing::StartsWith("2024-03-01T12:00:"));
  EXPECT_LT(rows[0]["noise_chance"], 1e-20);
  const std::string csv = output({"export"});
  EXPECT_THAT(csv, testing::StartsWith("frequency_hz,drift_hz_per_s,time_s,power,type,fft_length,"
                                       "period_s,delay_s,project,unit,id,"));
  EXPECT_THAT(csv, HasSubstr(R"(,"'=cmd|a: ""b"",c)"));
  EXPECT_THAT(csv, testing::Not(HasSubstr("\"=")));
  EXPECT_THAT(output({"export", "--format", "table", "--limit", "2"}), HasSubstr("2 of 3 signals"));

  std::istringstream dat(output({"export", "--format", "dat", "--min-drift", "1.4"}));
  std::string line;
  for (int i = 0; i < 9; ++i) EXPECT_TRUE(std::getline(dat, line) && line.starts_with('#'));
  std::array<double, 4> hit{};
  for (double& field : hit) dat >> field;
  EXPECT_NEAR(hit[1], kRising.drift_hz_per_s, 0.02);
  EXPECT_NEAR(hit[3] * 1e6, kCenterHz + kRising.start_hz, 0.2);

  const Rows sigmf = Rows::parse(output({"export", "--format", "sigmf", "--min-drift", "1.4"}));
  EXPECT_EQ(sigmf["captures"][0]["core:frequency"], kCenterHz);
  const Rows& box = sigmf["annotations"].at(0);
  EXPECT_LT(box["core:sample_start"], 500);
  EXPECT_NEAR(box["core:sample_count"], 8500, 500);
  EXPECT_NEAR(box["core:freq_lower_edge"], kCenterHz + kRising.start_hz, 2);
  EXPECT_NEAR(box["core:freq_upper_edge"], kCenterHz + kRising.frequency_hz(17), 2);
}

TEST_F(Export, PicturesShowTheSignalOnItsLineAndSayWhenSamplesAreFreed) {
  const SignalId rising = signals().at(1)["id"];
  sqlite::Database db = folder.open();
  const SignalPictures pictures = draw_signal(db, folder, rising).value();
  const auto& waterfall = pictures.plots.waterfall();
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  ASSERT_TRUE(png_image_begin_read_from_memory(&image, pictures.png.data(), pictures.png.size()));
  image.format = PNG_FORMAT_GRAY;
  std::vector<uint8_t> grey(PNG_IMAGE_SIZE(image));
  ASSERT_TRUE(png_image_finish_read(&image, nullptr, grey.data(), 0, nullptr));
  for (const double down : {0.1, 0.5, 0.9}) {
    const auto row =
        std::span(grey).subspan(std::lround(down * image.height) * image.width, image.width);
    const double across =
        static_cast<double>(std::ranges::max_element(row) - row.begin()) / image.width;
    EXPECT_NEAR(across, std::lerp(waterfall.track().x().at(0), waterfall.track().x().at(1), down),
                0.02);
    EXPECT_NEAR(std::lerp(waterfall.left_hz(), waterfall.right_hz(), across) - kCenterHz,
                kRising.frequency_hz(std::lerp(waterfall.top_s(), waterfall.bottom_s(), down)), 2);
  }
  const auto& after = pictures.plots.spectra().after();
  const auto peak = static_cast<int>(std::ranges::max_element(after.y()) - after.y().begin());
  EXPECT_EQ(after.x().at(peak), 0);
  EXPECT_GT(after.y(peak), 5 * std::ranges::max(pictures.plots.spectra().before().y()));
  ASSERT_GT(pictures.plots.shape().measured().y_size(), 0);
  EXPECT_THAT(pictures.plots.shape().measured().y(), testing::Each(testing::Gt(5)));

  output({"recording", "free", "1"});
  const SignalPictures freed = draw_signal(db, folder, rising).value();
  EXPECT_FALSE(freed.plots.has_waterfall());
  EXPECT_THAT(freed.plots.why_missing(), HasSubstr("freed"));
}

}  // namespace
}  // namespace chirpgrid::server
