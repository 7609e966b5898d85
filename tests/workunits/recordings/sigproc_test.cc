#include "tests/workunits/recordings/reading_spectra.h"

namespace chirpgrid {
namespace {

class Sigproc : public testing::Test {
 protected:
  std::filesystem::path write(FilterbankKeys keys, std::string_view data, int channels = 4) {
    keys.insert({"nchans", channels});
    return folder.write("a.fil", sigproc_header(keys).append(data));
  }

  // Two spectra of 1,024 channels, from `products` of the powers and the cross term in each.
  template <class Products>
  WholeFilterbank polarised(double second_gain, Products products) {
    std::mt19937 random(1);
    std::normal_distribution<float> noise(0, 10);
    std::vector<Powers> ifs(4);
    std::string data;
    for (int i = 0; i < 2048; ++i) {
      const float aa = 100 + noise(random);
      const auto bb = static_cast<float>(second_gain * (100 + noise(random) + (i == 7 ? 900 : 0)));
      total.push_back(aa + bb);
      const Powers values = products(aa, bb, noise(random));
      ifs.resize(values.size());
      for (size_t k = 0; k < values.size(); ++k) ifs[k].push_back(values[k]);
      if (i % 1024 < 1023) continue;
      for (Powers& spectrum : ifs) data += bytes_of(std::exchange(spectrum, {}));
    }
    return WholeFilterbank(write({{"nifs", static_cast<int>(ifs.size())}}, data, 1024));
  }

  TempFolder folder;
  Powers total;
};

TEST_F(Sigproc, AFallingBandIsReadUpwards) {
  const WholeFilterbank file(write({{"src_raj", 53431.8}, {"src_dej", -3000.0}},
                                   bytes_of<float>({1, 2, 3, 4, 5, 6, 7, 8})));
  EXPECT_THAT(file.powers, ElementsAre(4, 3, 2, 1, 8, 7, 6, 5));
  EXPECT_EQ(file.format, "sigproc");
  EXPECT_TRUE(file.shape.stored_falling);
  EXPECT_DOUBLE_EQ(file.shape.lowest_hz, 1500e6 - 6);
  EXPECT_DOUBLE_EQ(file.streams.at(0).low_hz(), 1500e6 - 7);
  EXPECT_DOUBLE_EQ(file.streams.at(0).high_hz(), 1500e6 + 1);
  EXPECT_TRUE(file.streams.at(0).holds_spectra);
  EXPECT_DOUBLE_EQ(file.duration_s(), 1);
  EXPECT_EQ(format_utc(file.start.value()), "2023-02-25T12:00:00Z");
  EXPECT_EQ(file.source_name, "A star");
  EXPECT_NEAR(file.right_ascension_hours.value(), 5.5755, 1e-9);
  EXPECT_DOUBLE_EQ(file.declination_degrees.value(), -0.5);
  EXPECT_THAT(file.warnings, IsEmpty());
}

TEST_F(Sigproc, ARisingBandIsReadAsItIs) {
  const WholeFilterbank file(write({{"foff", 2e-6}}, bytes_of<float>({1, 2, 3, 4})));
  EXPECT_THAT(file.powers, ElementsAre(1, 2, 3, 4));
  EXPECT_DOUBLE_EQ(file.shape.lowest_hz, 1500e6);
}

TEST_F(Sigproc, EveryDepthIsRead) {
  const auto stored = [&](int bits, std::string_view data, int8_t is_signed = 0) {
    return WholeFilterbank(write({{"nbits", bits}, {"signed", is_signed}}, data)).stored();
  };
  EXPECT_THAT(stored(1, "\x83"), ElementsAre(1, 1, 0, 0, 0, 0, 0, 1));
  EXPECT_THAT(stored(2, "\x87"), ElementsAre(3, 1, 0, 2));
  EXPECT_THAT(stored(4, "\x87\x1f"), ElementsAre(7, 8, 15, 1));
  EXPECT_THAT(stored(8, "\1\2\3\xff"), ElementsAre(1, 2, 3, 255));
  EXPECT_THAT(stored(8, "\1\2\3\xff", 1), ElementsAre(1, 2, 3, -1));
  EXPECT_THAT(stored(16, bytes_of<uint16_t>({1, 2, 300, 65535})), ElementsAre(1, 2, 300, 65535));
  EXPECT_THAT(stored(16, bytes_of<int16_t>({1, 2, 300, -2}), 1), ElementsAre(1, 2, 300, -2));
}

TEST_F(Sigproc, AnyPartOfLongOrShortSpectraIsRead) {
  const Powers values = random_powers(420'000);
  for (const int channels : {3, 7000, 140'000}) {
    const WholeFilterbank file(write({}, bytes_of(values), channels));
    EXPECT_EQ(file.stored(), values);
    expect_parts_to_fit(file);
    expect_parts_to_fit(
        WholeFilterbank(write({{"nbits", 2}}, bytes_of(values).substr(0, 105'000), channels)));
  }
}

TEST_F(Sigproc, TwoIfsAreAdded) {
  const auto file = polarised(0.2, [](float aa, float bb, float) { return Powers{aa, bb}; });
  EXPECT_EQ(file.stored(), total);
  EXPECT_THAT(file.inferred, Contains(HasSubstr("2 IFs are taken as powers")));
}

TEST_F(Sigproc, CrossTermsAreLeftOut) {
  for (const float leakage : {0.0F, 40.0F}) {
    total.clear();
    const auto file = polarised(0.5, [&](float aa, float bb, float cross) {
      return Powers{aa, bb, cross + leakage, -cross};
    });
    EXPECT_EQ(file.stored(), total);
  }
}

TEST_F(Sigproc, StokesIIsReadAloneEvenIfQIsNeverNegative) {
  for (const double second_gain : {1.0, 0.4}) {
    total.clear();
    const auto file = polarised(second_gain, [](float aa, float bb, float cross) {
      return Powers{aa + bb, aa - bb, cross, -cross};
    });
    EXPECT_EQ(file.stored(), total);
    EXPECT_THAT(file.inferred, Contains(HasSubstr("Stokes I")));
  }
}

TEST_F(Sigproc, OfFourUnsignedIfsTwoAreAddedUnlessTheUserSays) {
  const auto path = write({{"nifs", 4}, {"nbits", 8}}, "\1\2\4\x08", 1);
  EXPECT_THAT(WholeFilterbank(path).powers, ElementsAre(3));
  RecordingOptions options;
  options.polarisations = 1;
  EXPECT_THAT(WholeFilterbank(path, options).powers, ElementsAre(1));
}

TEST_F(Sigproc, EveryKeyIsKnown) {
  FilterbankKeys keys{{"npuls", int64_t{3}}, {"rawdatafile", "a.raw"}, {"data_type", 0}};
  for (const char* key : {"telescope_id", "machine_id", "nbeams", "ibeam", "barycentric",
                          "pulsarcentric", "nsamples", "nbins"}) {
    keys[key] = 1;
  }
  for (const char* key : {"az_start", "za_start", "refdm", "period", "src_raj", "src_dej"})
    keys[key] = 0.0;
  const WholeFilterbank file(write(keys, bytes_of<float>({1, 2, 3, 4})));
  EXPECT_THAT(file.stored(), ElementsAre(1, 2, 3, 4));
  EXPECT_FALSE(file.right_ascension_hours);
}

TEST_F(Sigproc, AListOfFrequenciesMustBeEven) {
  const auto listing = [&](double last_mhz) {
    std::string list = sigproc_string("FREQUENCY_START");
    for (const double mhz : {100.0, 101.0, last_mhz})
      list += sigproc_string("fchannel") + bytes_of<double>({mhz});
    list += sigproc_string("FREQUENCY_END");
    return folder.write(
        "a.fil", sigproc_header({{"fch1", {}}, {"foff", {}}}, list) + bytes_of<float>({1, 2, 3}));
  };
  const SpectraShape shape = WholeFilterbank(listing(102)).shape;
  EXPECT_EQ(shape.lowest_hz, 100e6);
  EXPECT_EQ(shape.channel_hz, 1e6);
  expect_refused(listing(103), "not evenly spaced");
}

TEST_F(Sigproc, OnlyWholeCoarseChannelsOfGreenBankAreCounted) {
  const auto fine_channels = [&](int channels) {
    const auto path =
        write({{"foff", -187.5 / 64 / 1024}, {"nbits", 8}}, std::string(3072, 1), channels);
    return WholeFilterbank(path).shape.fine_channels;
  };
  EXPECT_EQ(fine_channels(3072), 1024);
  EXPECT_EQ(fine_channels(1536), std::nullopt);
}

TEST_F(Sigproc, FlagsCorrectItOrAreRefused) {
  const auto path = write({}, bytes_of<float>({1, 2, 3, 4}));
  RecordingOptions options;
  options.center_frequency_hz = 1e9;
  options.start = parse_utc("2020-01-01T00:00:00Z");
  const WholeFilterbank file(path, options);
  EXPECT_DOUBLE_EQ(file.shape.lowest_hz, 1e9 - 3);
  EXPECT_EQ(file.start, options.start);
  EXPECT_NE(fingerprint(*file.recording), fingerprint(*WholeFilterbank(path).recording));
  EXPECT_EQ(file.recording->samples_digest(), WholeFilterbank(path).recording->samples_digest());
  expect_refused(path, "--sample-rate", with_rate(1000));
  options.swap_iq = true;
  expect_refused(path, "--swap-iq", options);
}

TEST_F(Sigproc, TheDigestSeesEveryValue) {
  Powers values = random_powers(1'700'000);
  const auto digest = [&] {
    return open_recordings(write({}, bytes_of(values), 100'000)).front()->samples_digest();
  };
  const std::string before = digest();
  values.back() += 1;
  EXPECT_NE(digest(), before);
}

TEST_F(Sigproc, ACutFileGivesItsWholeSpectra) {
  const WholeFilterbank file(write({}, bytes_of<float>({1, 2, 3, 4, 5})));
  EXPECT_THAT(file.stored(), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(file.warnings, ElementsAre(HasSubstr("cut short")));
  EXPECT_THAT(WholeFilterbank(write({{"nsamples", 9}}, bytes_of<float>({1, 2, 3, 4}))).warnings,
              ElementsAre(HasSubstr("1 of its 9 spectra")));
  expect_refused(write({}, "abc"), "cut short");
  expect_refused(folder.write("a.fil", sigproc_header({}).substr(0, 50)), "cut short");
}

TEST_F(Sigproc, AWrongHeaderIsRefusedWithItsCause) {
  const std::vector<std::pair<FilterbankKeys, std::string>> cases{
      {{{"nchans", 0}}, "nchans"},        {{{"nchans", {}}}, "no nchans"},
      {{{"nchans", INT32_MAX}}, "needs"}, {{{"nbits", 12}}, "nbits"},
      {{{"nifs", -1}}, "nifs"},           {{{"foff", 0.0}}, "foff"},
      {{{"fch1", std::nan("")}}, "fch1"}, {{{"tsamp", -1.0}}, "tsamp"},
      {{{"tsamp", {}}}, "no tsamp"},      {{{"data_type", 2}}, "time series"},
      {{{"colour", 1}}, "key \"colour\""}};
  for (const auto& [keys, cause] : cases) expect_refused(write(keys, std::string(64, 1)), cause);
  expect_refused(folder.write("a.fil", counting_pairs(0, 100)), "HEADER_START");
}

TEST_F(Sigproc, ItIsKnownByItsContentAndFoundByItsName) {
  const std::string content = sigproc_header({{"nchans", 1}}) + bytes_of<float>({1});
  EXPECT_EQ(WholeFilterbank(folder.write("a_1ksps.cu8", content)).format, "sigproc");
  for (const char* name : {"a.fil", "a.H5", "a.hdf5", "a.vdif", "a.dada"})
    EXPECT_TRUE(is_named_like_recording(name, {})) << name;
}

}  // namespace
}  // namespace chirpgrid
