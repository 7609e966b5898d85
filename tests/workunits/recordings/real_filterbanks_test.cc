// Other people's filterbanks, with the answers that came with them.

#include <numeric>

#include "common/files.h"
#include "tests/support/test_data.h"
#include "tests/workunits/recordings/reading_spectra.h"

namespace chirpgrid {
namespace {

class RealFilterbank : public testing::Test {
 protected:
  void SetUp() override {
    if (!test_data_folder()) GTEST_SKIP() << "there is no folder of test data";
  }
  static std::filesystem::path file(const std::string& name) {
    return *test_data_folder() / "filterbank" / name;
  }
};

double mean_of(const Powers& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double covariance_of(const Powers& a, const Powers& b) {
  const auto product = [](double x, double y) { return x * y; };
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus(), product) /
             static_cast<double>(a.size()) -
         mean_of(a) * mean_of(b);
}

TEST_F(RealFilterbank, ShapesSumsAndFirstValues) {
  struct Answer {
    std::string name;
    int64_t header_bytes, bits, spectra, channels;
    double sum;
    Powers first;
  };
  const std::vector<Answer> answers{
      {"voyager1_carrier", 256, 32, 16, 116, 3.389843748e13, {9391287296.F, 11642952704.F}},
      {"voyager1_upper_sideband", 256, 32, 16, 231, 5.843452326e13, {12375743488.F, 11646029824.F}},
      {"voyager1_lower_sideband", 256, 32, 16, 232, 5.884603781e13, {9801421824.F, 9764052992.F}},
      {"gbt_sgr_b2", 394, 32, 32, 1024, 1.58652945e10, {688935.5, 346375.78125}},
      {"parkes_1bit", 351, 1, 256, 832, 104798, {0, 1, 1, 0, 1, 1, 1, 1}},
      {"parkes_2bit", 351, 2, 256, 832, 317687, {1, 2, 2, 0, 2, 2, 2, 3}},
      {"parkes_4bit", 351, 4, 256, 832, 1596953, {7, 8, 8, 5, 9, 9, 8, 9}},
      {"parkes_8bit", 351, 8, 256, 832, 27148812, {113, 136, 142, 92, 146, 148, 129, 151}}};
  for (const Answer& answer : answers) {
    SCOPED_TRACE(answer.name);
    const WholeFilterbank read(file(answer.name + ".fil"));
    EXPECT_EQ(read.shape.spectra, answer.spectra);
    EXPECT_EQ(read.shape.channels, answer.channels);
    EXPECT_EQ(std::filesystem::file_size(read.files.at(0)) - read.powers.size() * answer.bits / 8,
              answer.header_bytes);
    Powers values = read.stored();
    EXPECT_NEAR(std::accumulate(values.begin(), values.end(), 0.0), answer.sum, 1e-9 * answer.sum);
    values.resize(answer.first.size());
    EXPECT_EQ(values, answer.first);
    EXPECT_THAT(read.warnings, IsEmpty());
  }
}

TEST_F(RealFilterbank, Hdf5HoldsTheSameAsSigproc) {
  for (const std::string name : {"voyager1_carrier", "gbt_sgr_b2"}) {
    const WholeFilterbank sigproc(file(name + ".fil"));
    const WholeFilterbank hdf5(file(name + ".h5"));
    EXPECT_EQ(hdf5.powers, sigproc.powers);
    EXPECT_EQ(hdf5.source_name, sigproc.source_name);
    EXPECT_THAT(hdf5.warnings, IsEmpty());
    EXPECT_EQ(fingerprint(*hdf5.recording), fingerprint(*sigproc.recording));
    expect_parts_to_fit(hdf5);
  }
}

// libhdf5's own reading of the heap of texts hangs or crashes on some of these.
TEST_F(RealFilterbank, DamageToTheTextsOfAnHdf5FileIsSurvived) {
  TempFolder folder;
  const std::string content = read_file(file("voyager1_carrier.h5"), 1 << 20);
  const size_t heap = content.find("GCOL");
  int refused = 0;
  for (size_t i = heap; i < heap + 280; i += 2) {
    std::string damaged = content;
    damaged.at(i) = '\xff';
    try {
      open_recordings(folder.write("a.h5", damaged));
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), HasSubstr("damaged"));
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

TEST_F(RealFilterbank, VoyagersHeader) {
  for (const char* name : {"voyager1_carrier.fil", "voyager1_carrier.h5"}) {
    const WholeFilterbank voyager(file(name));
    EXPECT_TRUE(voyager.shape.stored_falling);
    EXPECT_NEAR(voyager.shape.channel_hz, 2.7939677238, 1e-10);
    EXPECT_NEAR(voyager.shape.spectrum_s, 18.253611008, 1e-9);
    EXPECT_NEAR(voyager.duration_s(), 16 * 18.253611008, 1e-6);
    EXPECT_THAT(format_utc(voyager.start.value()), testing::StartsWith("2016-09-19T18:46:13"));
    EXPECT_NEAR(voyager.right_ascension_hours.value(), 17.1677733, 1e-7);
    EXPECT_NEAR(voyager.declination_degrees.value(), 12.183, 1e-7);
    // The carrier is in the file's channel 39.8 in the first spectrum.
    const Powers first = voyager.part({0, 1}, {0, 116});
    const auto peak = static_cast<double>(std::ranges::max_element(first) - first.begin());
    EXPECT_NEAR(voyager.shape.lowest_hz + peak * voyager.shape.channel_hz, 8419.297028e6, 3);
  }
}

TEST_F(RealFilterbank, SagittariusHeaderAndNoise) {
  for (const char* name : {"gbt_sgr_b2.fil", "gbt_sgr_b2.h5"}) {
    const WholeFilterbank sky(file(name));
    EXPECT_NEAR(sky.shape.channel_hz, 1.3969838619, 1e-10);
    EXPECT_NEAR(sky.shape.lowest_hz + 1023 * sky.shape.channel_hz, 6663.99999987334e6, 1e-4);
    EXPECT_NEAR(sky.shape.spectrum_s, 1.4316557653, 1e-10);
    EXPECT_NEAR(sky.declination_degrees.value(), -28.3831, 1e-6);
    EXPECT_NEAR(2 * std::pow(mean_of(sky.powers), 2) / covariance_of(sky.powers, sky.powers), 7.3,
                0.05);
  }
}

TEST_F(RealFilterbank, FewerBitsCorrelateWithEight) {
  const WholeFilterbank eight(file("parkes_8bit.fil"));
  EXPECT_EQ(eight.shape.lowest_hz, 4030e6 - 831 * 4e6);
  EXPECT_EQ(eight.shape.spectrum_s, 0.000512);
  for (const auto& [name, correlation] :
       {std::pair("parkes_1bit.fil", 0.79), {"parkes_2bit.fil", 0.93}, {"parkes_4bit.fil", 0.98}}) {
    const Powers few = WholeFilterbank(file(name)).powers;
    EXPECT_NEAR(covariance_of(few, eight.powers) /
                    std::sqrt(covariance_of(few, few) * covariance_of(eight.powers, eight.powers)),
                correlation, 0.005);
  }
}

}  // namespace
}  // namespace chirpgrid
