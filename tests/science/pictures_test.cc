// Pictures show the recording as it is, with the strong signals that the search never saw.

#include "server/signals/catalogue.h"

#include <png.h>

#include <numbers>

#include "tests/science/observatory.h"
#include "workunits/signals/pictures/cutout.h"

namespace chirpgrid::server {
namespace {

using testing::AllOf;
using testing::Each;
using testing::Field;
using testing::Gt;
using testing::Lt;

std::vector<PlotPoint> points_of(const v1::SignalPlots::Curve& curve) {
  std::vector<PlotPoint> points;
  for (int i = 0; i < curve.x_size(); ++i) points.push_back({curve.x(i), curve.y(i)});
  return points;
}

// A waterfall's brightness, from 0 to 255, by frequency from the centre and time.
class Brightness {
 public:
  explicit Brightness(const SignalPictures& pictures) : waterfall_(pictures.plots.waterfall()) {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    png_image_begin_read_from_memory(&image, pictures.png.data(), pictures.png.size());
    image.format = PNG_FORMAT_GRAY;
    width_ = image.width;
    height_ = image.height;
    grey_.resize(PNG_IMAGE_SIZE(image));
    EXPECT_TRUE(png_image_finish_read(&image, nullptr, grey_.data(), 0, nullptr));
  }

  [[nodiscard]] int at(double offset_hz, double time_s) const {
    const auto& w = waterfall_;
    const double across = (kCenterHz + offset_hz - w.left_hz()) / (w.right_hz() - w.left_hz());
    const double down = (time_s - w.top_s()) / (w.bottom_s() - w.top_s());
    EXPECT_THAT((std::array{across, down}), Each(AllOf(Gt(0), Lt(1))));
    return grey_.at(static_cast<size_t>(down * height_) * width_ +
                    static_cast<size_t>(across * width_));
  }

 private:
  v1::SignalPlots::Waterfall waterfall_;
  uint32_t width_ = 0;
  uint32_t height_ = 0;
  std::vector<uint8_t> grey_;
};

class Pictures : public Observatory {
 protected:
  static constexpr double kRateHz = 2000;
  static constexpr double kDurationS = 16.384;
  static constexpr int kBright = 200;
  static constexpr int kDark = 110;

  // `voltage` is added to noise of power 1.
  void observe(const std::function<std::complex<double>(double)>& voltage, Words flags = {}) {
    Scene scene(kRateHz, kDurationS);
    for (size_t i = 0; i < scene.samples.size(); ++i) {
      scene.samples[i] += std::complex<float>(voltage(static_cast<double>(i) / kRateHz));
    }
    flags.insert(flags.end(), {"--max-drift", "1"});
    add("scene", scene, flags);
    search();
    sqlite::Database db = folder.open();
    ASSERT_TRUE(store::merge_input(db, UnitId{1}).recorded_sha256);
  }

  // Of the strongest row of that type.
  SignalPictures draw(const std::string& type, Words filters = {}) const {
    filters.insert(filters.end(), {"--type", type});
    sqlite::Database db = folder.open();
    return draw_signal(db, folder, signals(filters).at(0)["id"]).value();
  }

  static std::complex<double> turned(double amplitude, double turns) {
    return std::polar(amplitude, 2 * std::numbers::pi * turns);
  }
  static PlotPoint highest(const std::vector<PlotPoint>& points) {
    EXPECT_FALSE(points.empty());
    return points.empty() ? PlotPoint{} : std::ranges::max(points, {}, &PlotPoint::y);
  }
  static double share_over_half(const std::vector<PlotPoint>& points) {
    const double half = highest(points).y / 2;
    const auto over =
        std::ranges::count_if(points, [&](PlotPoint point) { return point.y > half; });
    return static_cast<double>(over) / static_cast<double>(points.size());
  }
};

TEST_F(Pictures, AStrongCarrierAndAWeakChirpBesideItEachShowInTheirOwn) {
  observe([](double t) { return turned(20, 500 * t) + turned(0.12, (540 + 0.35 * t) * t); });
  const SignalPictures carrier = draw("spike");
  EXPECT_GT(Brightness(carrier).at(500, 8), kBright);
  EXPECT_LT(Brightness(carrier).at(440, 8), kDark);
  EXPECT_EQ(highest(points_of(carrier.plots.spectra().after())).x, 0);
  EXPECT_THAT(points_of(carrier.plots.shape().measured()),
              AllOf(testing::Not(testing::IsEmpty()), Each(Field(&PlotPoint::y, Gt(10'000)))));

  const SignalPictures chirp = draw("spike", {"--min-drift", "0.5"});
  const Brightness picture(chirp);
  EXPECT_GT(picture.at(540 + 0.7 * 8, 8), kDark);
  EXPECT_GT(picture.at(500, 8), kBright);
  EXPECT_EQ(highest(points_of(chirp.plots.spectra().after())).x, 0);
  EXPECT_GT(highest(points_of(chirp.plots.spectra().after())).y, 30);

  output({"recording", "free", "1"});
  EXPECT_THAT(draw("spike").plots.why_missing(), testing::HasSubstr("freed"));
}

TEST_F(Pictures, TheyFollowACurveFarBeyondTheDriftLimit) {
  const auto frequency_hz = [](double t) { return 800 - 40 * t - 3 * t * t; };
  observe([](double t) { return turned(2, 800 * t - 20 * t * t - t * t * t); });
  const SignalPictures pictures = draw("spike");
  const auto& waterfall = pictures.plots.waterfall();
  const Brightness picture(pictures);
  for (const double time_s : {1.0, 8.0, 15.0}) {
    EXPECT_GT(picture.at(frequency_hz(time_s), time_s), kBright) << time_s;
    EXPECT_LT(picture.at(frequency_hz(time_s) + 90, time_s), kDark) << time_s;
  }
  ASSERT_GT(points_of(waterfall.track()).size(), 10);
  for (const PlotPoint& point : points_of(waterfall.track())) {
    EXPECT_NEAR(std::lerp(waterfall.left_hz(), waterfall.right_hz(), point.x) - kCenterHz,
                frequency_hz(std::lerp(waterfall.top_s(), waterfall.bottom_s(), point.y)), 3);
  }
  EXPECT_GT(highest(points_of(pictures.plots.spectra().after())).y,
            2 * highest(points_of(pictures.plots.spectra().before())).y);
  EXPECT_GT(share_over_half(points_of(pictures.plots.shape().measured())), 0.98);
}

TEST_F(Pictures, AKeyedCarrierShowsItsBurstsAndFoldsToTheirLength) {
  observe([](double t) { return turned(std::fmod(t, 0.5) < 0.15 ? 2 : 0, -700 * t); });
  const SignalPictures pictures = draw("pulse");
  const Brightness picture(pictures);
  EXPECT_GT(picture.at(-700, 8.075), kBright);
  EXPECT_LT(picture.at(-700, 8.325), kDark);
  EXPECT_EQ(highest(points_of(pictures.plots.spectra().after())).x, 0);
  const std::vector<PlotPoint> fold = points_of(pictures.plots.shape().measured());
  EXPECT_NEAR(share_over_half(fold), 0.3, 0.05);
  EXPECT_GT(fold.at(fold.size() / 2).y, 0.8);
}

TEST_F(Pictures, AFaintPulseBesideAStrongCarrierStillFolds) {
  observe([](double t) {
    return turned(7, -600 * t) + turned(std::fmod(t, 0.512) < 0.03 ? 0.4 : 0, 400 * t);
  });
  const SignalPictures pictures = draw("pulse");
  EXPECT_LT(share_over_half(points_of(pictures.plots.shape().measured())), 0.15);
  EXPECT_LT(highest(points_of(pictures.plots.spectra().after())).y, 30);
}

TEST_F(Pictures, ThreeStrongBurstsEachShow) {
  observe([](double t) {
    const bool is_on = t > 4 && t < 10 && std::abs(std::remainder(t - 7, 2)) < 0.05;
    return turned(is_on ? 4 : 0, 300 * t);
  });
  const SignalPictures pictures = draw("triplet");
  const Brightness picture(pictures);
  for (const double time_s : {5.0, 7.0, 9.0}) {
    EXPECT_GT(picture.at(300, time_s), kBright);
    EXPECT_LT(picture.at(300, time_s + 1), kDark);
    EXPECT_THAT(points_of(pictures.plots.shape().measured()),
                testing::Contains(AllOf(Field(&PlotPoint::x, testing::DoubleNear(time_s, 0.05)),
                                        Field(&PlotPoint::y, Gt(100)))));
  }
  EXPECT_GT(highest(points_of(pictures.plots.spectra().after())).y, 100);
}

TEST_F(Pictures, AStrongTransitHasItsFittedCurve) {
  observe([](double t) { return turned(1.5 * std::exp2(-2 * std::pow((t - 9) / 3, 2)), 300 * t); },
          {"--beam-crossing", "3"});
  const SignalPictures pictures = draw("gaussian");
  EXPECT_GT(Brightness(pictures).at(300, 9), kBright);
  EXPECT_EQ(highest(points_of(pictures.plots.spectra().after())).x, 0);
  const auto& profile = pictures.plots.shape();
  EXPECT_NEAR(highest(points_of(profile.fitted())).x, 9, 0.2);
  EXPECT_NEAR(highest(points_of(profile.fitted())).y / highest(points_of(profile.measured())).y, 1,
              0.1);
  EXPECT_NEAR(share_over_half(points_of(profile.measured())), 3 / kDurationS, 0.03);
}

}  // namespace
}  // namespace chirpgrid::server
