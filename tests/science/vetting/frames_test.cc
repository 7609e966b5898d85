// Observatories, and the Doppler shift of their motion.

#include <gmock/gmock.h>

#include <fstream>

#include "tests/support/temp_folder.h"
#include "tests/workunits/recordings/made_up_files.h"
#include "tests/workunits/recordings/made_up_filterbanks.h"
#include "workunits/recordings/observatories.h"
#include "workunits/recordings/recording.h"
#include "workunits/signals/frames/doppler.h"

namespace chirpgrid {
namespace {

TEST(Frames, AgreeWithAstropyAtEverySite) {
  constexpr double kLightMPerS = 299'792'458;
  constexpr double kHz = 8.4e9;
  std::ifstream cases("tests/science/vetting/astropy_frames.txt");
  std::string site;
  std::getline(cases, site);
  int count = 0;
  SkyDirection source;
  for (double unix_s = 0, m_per_s = 0, m_per_s2 = 0;
       cases >> site >> unix_s >> source.right_ascension_hours >> source.declination_degrees >>
       m_per_s >> m_per_s2;
       ++count) {
    SCOPED_TRACE(site);
    const Barycentric at_rest = ObservatoryMotion(parse_observatory(site).value())
                                    .to_barycentre(Time(Seconds(unix_s)), source, kHz, -2);
    // UT1, which we do not know, is worth 0.03 m/s.
    EXPECT_NEAR((kHz / at_rest.frequency_hz - 1) * kLightMPerS, m_per_s, 0.05);
    const double earth_hz_per_s = at_rest.frequency_hz * m_per_s2 / kLightMPerS;
    EXPECT_NEAR(at_rest.earth_drift_hz_per_s, earth_hz_per_s, 2e-4);
    EXPECT_NEAR(at_rest.drift_hz_per_s, (-2 - earth_hz_per_s) / (1 + m_per_s / kLightMPerS), 2e-4);
  }
  EXPECT_EQ(count, 72);
}

TEST(Observatories, AreKnownByNameOrCoordinates) {
  EXPECT_EQ(parse_observatory("green bank").value().name, "GBT");
  EXPECT_EQ(observatory_text(parse_observatory("-32:59:54, 211.5").value()),
            "-32.99833,-148.50000,0");
  for (const char* text :
       {"", "-", "gb", "Atlantis", "52", "148,-33", "1,2,3,4", "1,2,nan", "1,x", "1,2,1e6"}) {
    EXPECT_FALSE(parse_observatory(text)) << text;
  }
}

class FileObservatories : public testing::Test {
 protected:
  static RecordingDescription describe(const std::filesystem::path& path) {
    RecordingOptions options;
    options.trust_format = true;
    return open_recordings(path, options).at(0)->description();
  }
  std::string site_in(const std::string& name, const std::string& bytes) {
    const std::optional<Observatory> site = describe(folder.write(name, bytes)).observatory;
    return site ? observatory_text(*site) : "none";
  }
  std::string site_in_sigmf(const std::string& global, const std::string& capture = "") {
    folder.write("a.sigmf-data", counting_pairs(0, 64));
    return site_in("a.sigmf-meta",
                   sigmf_metadata("ci16_le", R"("core:sample_rate": 1000, )" + global, capture));
  }

  TempFolder folder;
  std::string data = counting_pairs(0, 64);
};

TEST_F(FileObservatories, ComeFromTelescopesHeaders) {
  const auto sigproc = [&](int32_t id) {
    return sigproc_header({{"nchans", 8}, {"telescope_id", id}}) + data;
  };
  EXPECT_EQ(site_in("a.fil", sigproc(4)), "Parkes");
  EXPECT_EQ(site_in("a.fil", sigproc(0)), "none");
  EXPECT_EQ(site_in("a.raw", guppi_block({{"TELESCOP", "'GBT     '"}}, data)), "GBT");
  EXPECT_EQ(site_in("a.dada", dada_block({{"TELESCOPE", "PKS"}}, data)), "Parkes");
  EXPECT_EQ(observatory_of_vdif_station('E' << 8 | 'f').value().name, "Effelsberg");
  EXPECT_FALSE(observatory_of_vdif_station(0));

  write_hdf5(folder / "a.h5",
             {.shape = {2, 1, 8}, .changes = {{"telescope_id", 64}, {"barycentric", 1}}},
             std::vector<float>(16, 1));
  EXPECT_EQ(describe(folder / "a.h5").observatory.value().name, "MeerKAT");
  EXPECT_TRUE(describe(folder / "a.h5").is_barycentric);
}

TEST_F(FileObservatories, ComeFromSigmfWithTheLongitudeFirst) {
  const std::string point = R"("core:geolocation": {"type": "Point", "coordinates": )";
  EXPECT_EQ(site_in_sigmf(point + "[6.4, 52.8, 25]}"), "52.80000,6.40000,25");
  EXPECT_EQ(site_in_sigmf(point + "[6.4, 52.8]}", "{" + point + "[-100, 40]}}"),
            "40.00000,-100.00000,0");
  EXPECT_EQ(site_in_sigmf(point + "[0, 0, 0]}"), "none");
  for (const std::string& bad :
       {point + "[40, -100]}", point + "7}", std::string(R"("core:geolocation": 1)")}) {
    EXPECT_EQ(site_in_sigmf(bad), "none");
    EXPECT_THAT(describe(folder / "a.sigmf-meta").warnings,
                testing::Contains(testing::HasSubstr("core:geolocation")));
  }
}

}  // namespace
}  // namespace chirpgrid
