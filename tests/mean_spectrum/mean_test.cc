// An analysis that the programs do not know goes all the way through them, once it is in their
// list.

#include <atomic>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <random>

#include "client/search/device_pool.h"
#include "common/files.h"
#include "common/text.h"
#include "gpu/probe/device_start.h"
#include "gpu/searcher.h"
#include "gpu/worker/worker.h"
#include "server/validation/test_stock.h"
#include "tests/end_to_end/programs.h"
#include "tests/gpu/probe/fake_rig.h"
#include "tests/mean_spectrum/mean_unit.h"
#include "tests/server/test_bed.h"

namespace chirpgrid {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const UnitRecipe kTinySeti{.sample_count = 4096, .max_chirp_hz_per_s = 0.005};

struct MeanSpectrum : testing::Test {
  MeanSpectrum() { write_unit_file(unit_file, unit); }

  nlohmann::json ask_server(std::vector<std::string> words) const {
    words.insert(words.begin(), {"gpuserver_with_mean", "--data-dir", folder / "server"});
    return json_from(words);
  }

  void add(const std::string& file) const {
    const ProcessResult run =
        run_ours({"gpuserver_with_mean", "add", file, "--data-dir", folder / "server"});
    ASSERT_EQ(run.exit_code, 0) << run.err;
  }

  // Eight seconds of noise, with a strong tone 500 Hz above the centre.
  std::string record(int rate_hz) {
    std::mt19937 random(1);
    std::normal_distribution<> noise(0, 12);
    std::string parts;
    for (int n = 0; n < 8 * rate_hz; ++n) {
      const auto tone = std::polar(20.0, 2 * std::numbers::pi * 500 * n / rate_hz);
      for (const double part : {tone.real(), tone.imag()})
        parts += static_cast<char>(std::lround(part + noise(random)));
    }
    return folder.write("tone_1420MHz_" + std::to_string(rate_hz) + "sps.cs8", parts);
  }

  // Runs a server until a client with one GPU, whose worker has only the mean spectrum, is idle.
  ProcessResult work(const std::string& devices) {
    TestProcess server({built_program("gpuserver_with_mean"), "--data-dir", folder / "server",
                        "--listen", "127.0.0.1:0"});
    const std::string address =
        first_match(server.wait_for_log("listening on"), "listening on ([^ ]+)");
    FakeRig rig({.gpus = {gpu}});
    rig.write_program("gpuclient-cuda",
                      "ONLY_MEAN=1 exec '" + built_program("mean_worker_for_tests") + "' \"$@\"");
    const std::filesystem::path client = rig.programs().worker.parent_path() / "gpuclient";
    std::filesystem::copy_file(built_program("gpuclient_with_mean"), client);
    ProcessResult run =
        run_process({client, "--server", address, "--data-dir", folder / "client", "--name", "Ada",
                     "--device", devices, "--threads", "1", "--exit-when-idle"});
    server.signal(SIGTERM);
    EXPECT_EQ(server.wait().exit_code, 0) << server.err();
    return run;
  }

  int units_done() const {
    return ask_server({"status", "--json"}).at("projects").at(0).at("units").at("done");
  }

  TempFolder folder;
  const FakeGpu gpu{.number = 1};
  const v1::Unit unit = mean::make_unit({5, 20});
  const std::string unit_file = folder / "mean.unit";
};

TEST_F(MeanSpectrum, GoesThroughLeaseWorkerCheckCreditAndExport) {
  add(unit_file);
  const ProcessResult client = work("gpu");
  ASSERT_EQ(client.exit_code, 0) << client.err;

  EXPECT_EQ(units_done(), 1);
  // The ledger counts in millionths.
  const double credit = std::round(1e6 * 8 * 64 * 8192 / 4.32e11) / 1e6;
  EXPECT_DOUBLE_EQ(ask_server({"leaderboard", "--json"}).at(0).at("credit"), credit);
  EXPECT_EQ(ask_server({"check", "--json"}).at("ok"), true);
  std::vector<double> frequencies_hz;
  for (const nlohmann::json& signal : ask_server({"export", "--format", "json"})) {
    frequencies_hz.push_back(signal.at("frequency_hz"));
  }
  EXPECT_THAT(frequencies_hz, testing::UnorderedElementsAre(1420e6 + 500, 1420e6 + 2000));
}

TEST_F(MeanSpectrum, AGpuLeavesTheAnalysisThatItLacksToTheCpu) {
  add(unit_file);
  add(write_planted_unit(folder, kTinySeti));
  EXPECT_THAT(work("gpu").err, HasSubstr("another kind of device"));
  EXPECT_EQ(units_done(), 1);
  const ProcessResult client = work("gpu,cpu");
  EXPECT_EQ(client.exit_code, 0) << client.err;
  EXPECT_EQ(units_done(), 2);
}

TEST_F(MeanSpectrum, ARecordingGoesToEveryAnalysisThatAcceptsIt) {
  // The noise in some of the mean spectrum's channels passes this threshold.
  const std::vector<std::string> flags{record(2048),       "--max-drift", "1",
                                       "--mean-threshold", "1.1",         "--json"};
  const auto with_flags = [&](std::vector<std::string> words) {
    words.insert(words.end(), flags.begin(), flags.end());
    return words;
  };
  EXPECT_EQ(ask_server(with_flags({"add"})).at("added"), 3);
  EXPECT_EQ(ask_server(with_flags({"add"})).at("duplicates"), 3);

  // The GPU has only the mean spectrum, whose unit must not pass for the whole search.
  work("gpu");
  const nlohmann::json searches = ask_server({"export", "--searches", "--json"});
  ASSERT_EQ(searches.size(), 1);
  EXPECT_EQ(searches[0].at("searched_units"), 1);
  EXPECT_EQ(searches[0].at("searched_share"), 0);
  work("cpu");
  EXPECT_GT(ask_server({"export", "--searches", "--json"}).at(0).at("searched_share"), 0.99);

  nlohmann::json rows = ask_server({"export", "--json"});
  nlohmann::json local =
      json_from(with_flags({"gpuclient_with_mean", "search", "--device", "cpu"}));
  const auto is_tone = [](const nlohmann::json& row) { return row.at("power") > 100; };
  const auto is_of_mean = [](const nlohmann::json& row) { return row.at("fft_length") == 64; };
  EXPECT_EQ(std::count_if(rows.begin(), rows.end(), is_tone), 1);
  EXPECT_NEAR(rows.at(0).at("frequency_hz"), 1420e6 + 500, 0.1);
  EXPECT_GT(std::count_if(rows.begin(), rows.end(), is_of_mean), 0);
  for (nlohmann::json& row : rows) row.erase("id");
  for (nlohmann::json& row : local) row.erase("id");
  EXPECT_EQ(local, rows);
}

TEST_F(MeanSpectrum, ARecordingThatItDoesNotAcceptGoesToTheOtherAnalysisAlone) {
  add(record(1500));
  const nlohmann::json searches = ask_server({"export", "--searches", "--json"});
  EXPECT_FALSE(searches.at(0).at("settings").contains("mean_threshold"));
}

TEST_F(MeanSpectrum, OneWorkerTakesBothAnalysesInTurn) {
  const auto cpu = open_cpu_searcher(1);
  const auto worker =
      open_worker_searcher({built_program("mean_worker_for_tests"), {"--gpu", "0"}});
  const v1::Unit seti = make_up_unit(kTinySeti, one_signal_of_each_type(kTinySeti));
  for (const v1::Unit& next : {seti, unit, seti, unit}) {
    const auto loaded = load_for_analysis(next);
    const std::string result = worker->search(*loaded, {}).value();
    EXPECT_GT(loaded->summarize(result).detections, 0);
    EXPECT_EQ(loaded->format_result(result, "json"),
              loaded->format_result(cpu->search(*loaded, {}).value(), "json"));
  }
}

struct MeanWorkers : MeanSpectrum {
  MeanWorkers() {
    rig.write_program("gpuclient-cuda", "[ \"$1\" = --about ] || echo \"[$*] $$\" >> '" +
                                            starts_file + "'\nexec '" +
                                            built_program("mean_worker_for_tests") + "' \"$@\"");
  }

  // A line for each worker, with its arguments in brackets and its process id.
  [[nodiscard]] std::string starts() const { return read_file(starts_file, 4096); }

  const std::string starts_file = folder / "starts";
  FakeRig rig{{.gpus = {gpu, {.number = 2}}}};
};

TEST_F(MeanWorkers, TheOneThatStartsBesideTheProbeServesOnlyTheFirstGpu) {
  DeviceStart start("auto", 1, 2, rig.programs());
  const std::vector<Device> devices = start.choice().devices;
  ASSERT_EQ(devices.size(), 2);
  const auto second = start.open(devices[1]);
  const auto first = start.open(devices[0]);
  EXPECT_TRUE(first->open_lane(1)->search(*load_for_analysis(unit), {}));
  EXPECT_EQ(first->open_lane(2), nullptr);
  EXPECT_THAT(starts(),
              AllOf(HasSubstr("[]"), HasSubstr(devices[1].id), Not(HasSubstr(devices[0].id))));
}

TEST_F(MeanWorkers, NoneStartsOnAGpuThatWasNotAskedFor) {
  const std::string named = probe_hardware(rig.programs()).driver.gpus.at(1).uuid;
  DeviceStart start(named, 1, 2, rig.programs());
  start.open(start.choice().devices.at(0));
  EXPECT_THAT(starts(), Not(HasSubstr("[]")));
}

TEST_F(MeanWorkers, ASingleJobTakesTheFirstWorkerOnlyIfItNamesItsGpu) {
  EXPECT_NE(FirstDeviceStart("auto", 1, rig.programs()).open().device.name, "Mean card");

  rig.write_program("gpuclient-cuda",
                    "WORKER_DEVICE_ID=GPU-1 exec '" + built_program("mean_worker_for_tests") + "'");
  const OpenDevice opened = FirstDeviceStart("auto", 1, rig.programs()).open();
  EXPECT_EQ(opened.reason, "using Mean card (GPU-1)");
  EXPECT_TRUE(opened.searcher->search(*load_for_analysis(unit), {}));
  EXPECT_FALSE(FirstDeviceStart("cpu", 1, rig.programs()).open().device.is_gpu());
}

TEST_F(MeanWorkers, AllLanesFailAsOneAndNoUnitIsLost) {
  DeviceStart start("auto", 1, 4, rig.programs());
  std::vector<std::string> warnings;
  PoolOptions options;
  options.await_devices = [&] { return PoolDevices{{start.choice().devices.at(0)}}; };
  options.shape = {.threads_for_a_gpu = 8, .lanes = 4};
  options.open = [&](const Device& device) { return start.open(device); };
  options.warn = [&](const std::string& text) { warnings.push_back(text); };
  std::atomic<uint32_t> searched = 0;
  DevicePool pool(options);
  for (uint32_t channel = 1; channel <= 40; ++channel) {
    pool.submit(
        {mean::make_unit({channel}), 1, [&, channel](const v1::Unit&, const std::string& records) {
           EXPECT_EQ(parse_message<mean::Result>(records).peaks().at(0).channel(), channel);
           if (++searched == 10) kill(std::stoi(starts().substr(3)), SIGKILL);
         }});
  }
  pool.finish();
  EXPECT_EQ(searched, 40);
  EXPECT_THAT(warnings, testing::ElementsAre(HasSubstr("It is started again")));
}

TEST_F(MeanSpectrum, IsAnalyzedOnlyByAProgramThatListsIt) {
  const nlohmann::json result =
      json_from({"gpuclient_with_mean", "analyze", unit_file, "--device", "cpu", "--json"});
  EXPECT_EQ(result.at("peaks").at(1).at("channel"), 20);
  expect_refusal(run_ours({"gpuclient_with_mean", "analyze", unit_file, "-o", folder / "out.sah"}),
                 1, "must end in .json");
  expect_refusal(run_ours({"gpuclient", "analyze", unit_file}), 1, "does not have");
}

struct MeanSpectrumChecker : testing::Test, server::TestBed {
  MeanSpectrumChecker() { add_units(4, unit); }

  // As reported by a new host.
  v1::Verdict verdict_on(const mean::Result& result) {
    server::TestHost host = join("host " + std::to_string(++hosts));
    v1::SyncRequest request = host.sync_request(1);
    request.set_analyses(0, "mean/1");
    const uint64_t lease = send(host, request).leases().at(0).id();
    report(host, lease, result.SerializeAsString());
    check_all();
    return verdict(host, lease);
  }

  const v1::Unit unit = mean::make_unit({5, 20});
  const mean::Result right = mean::MeanUnit(unit).search_exactly();
  int hosts = 0;
};

TEST_F(MeanSpectrumChecker, RejectsAnAlteredOrMissingPeak) {
  mean::Result altered = right;
  altered.mutable_peaks(0)->set_power(1.001 * right.peaks(0).power());
  mean::Result lacking = right;
  lacking.mutable_peaks()->RemoveLast();
  for (const auto& [wrong, reason] : {std::pair(altered, "channel 5 has another power"),
                                      {lacking, "lacks the peak in channel 20"}}) {
    const v1::Verdict verdict = verdict_on(wrong);
    EXPECT_EQ(verdict.state(), v1::Verdict::REJECTED);
    EXPECT_THAT(verdict.reason(), HasSubstr(reason));
    EXPECT_EQ(verdict.credit(), 0);
  }
  const v1::Verdict verdict = verdict_on(right);
  EXPECT_EQ(verdict.state(), v1::Verdict::ACCEPTED);
  EXPECT_GT(verdict.credit(), 0);
}

TEST_F(MeanSpectrumChecker, MakesTestUnitsOfIt) {
  const auto transact = [&](const auto& write) {
    step([&](const server::Context& context) { write(context.db); });
  };
  EXPECT_TRUE(server::TestStock(folder, db(), transact, std::ref(random)).replenish(policy));
}

}  // namespace
}  // namespace chirpgrid
