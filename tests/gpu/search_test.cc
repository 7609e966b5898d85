// The loop of screening and confirming, with engines that misbehave.

#include "gpu/seti/search.h"

#include <gmock/gmock.h>

#include <deque>

#include "gpu/seti/engine.h"
#include "gpu/worker/worker.h"
#include "tests/gpu/conformance.h"
#include "workunits/detection_types.h"
#include "workunits/input_error.h"
#include "workunits/seti/exact/judge.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid {
namespace {

// The CPU engine, with its answers changed on their way out.
class TamperedEngine : public Engine {
 public:
  using Tamper = std::function<void(PairRange, Screening&)>;

  explicit TamperedEngine(Tamper tamper) : tamper_(std::move(tamper)) {}

  void load(const PreparedUnit& unit) override { inner_->load(unit); }
  void submit(PairRange range, const BestSoFar& best) override {
    ranges_.push_back(range);
    inner_->submit(range, best);
  }
  Screening collect() override {
    Screening screening = inner_->collect();
    tamper_(ranges_.front(), screening);
    ranges_.pop_front();
    return screening;
  }
  void discard() noexcept override {
    ranges_.clear();
    inner_->discard();
  }
  [[nodiscard]] std::chrono::duration<double> preferred_range_time() const override { return {}; }
  Measurements measure() override { return inner_->measure(); }

 private:
  std::unique_ptr<Engine> inner_ = make_cpu_engine(1);
  std::deque<PairRange> ranges_;
  Tamper tamper_;
};

// The parameter is the number of cells across the band, which is 0 for the first rule.
class SearchLoop : public testing::TestWithParam<uint32_t> {
 protected:
  static PreparedUnit sliced_unit() {
    const UnitRecipe recipe{.max_chirp_hz_per_s = 0.03, .cells_across_band = GetParam()};
    PreparedUnit sliced = prepare_unit(make_up_unit(recipe, one_signal_of_each_type(recipe)));
    const uint32_t pairs = sliced.plan.pair_count();
    sliced.plan.slice_ends = {pairs / 5, pairs / 3, pairs / 2, pairs - 3, pairs};
    return sliced;
  }

  const PreparedUnit unit = sliced_unit();
  const v1::Result exact = search_exactly(unit);
  TamperedEngine honest{[](PairRange, Screening&) {}};
};

TEST_P(SearchLoop, AFullBufferLosesNothing) {
  TamperedEngine cramped([](PairRange, Screening& screening) {
    screening.buffer_full = screening.nominations.size() > 3;
    if (screening.buffer_full) screening.nominations.clear();
  });
  expect_same_result(exact, search_unit(unit, cramped).value());
}

TEST_P(SearchLoop, ResumesFromEveryCheckpoint) {
  SearchOptions options;
  options.checkpoint_interval = {};
  std::string saved;
  options.on_progress = [&](const SearchProgress& progress) {
    saved = progress.checkpoint;
    return false;
  };
  std::optional<v1::Result> result;
  size_t runs = 0;
  for (; !result; ++runs, options.resume_from = saved) result = search_unit(unit, honest, options);
  EXPECT_EQ(runs, unit.plan.slice_ends.size());
  expect_same_result(exact, *result);
}

TEST_P(SearchLoop, RefusesAnotherUnitsCheckpoint) {
  v1::Checkpoint longer;
  longer.mutable_partial()->mutable_trace()->resize(unit.plan.pair_count() + 1);
  EXPECT_THROW(search_unit(unit, honest, {longer.SerializeAsString()}), InputError);
  EXPECT_THROW(search_unit(unit, honest, {"no message"}), InputError);
}

TEST_P(SearchLoop, AWrongValueOfAnyKindExposesTheDevice) {
  for (const Nomination::Type type : detection_types()) {
    TamperedEngine faulty([&](PairRange, Screening& screening) {
      for (Nomination& n : screening.nominations) {
        if (n.type == type) n.low = n.high = n.high + 0.01F * std::abs(n.high);
      }
    });
    EXPECT_THAT([&] { search_unit(unit, faulty); },
                testing::ThrowsMessage<DeviceError>(testing::HasSubstr("but it is")));
  }
}

TEST_P(SearchLoop, WildCoordinatesExposeTheDevice) {
  TamperedEngine faulty([](PairRange range, Screening& screening) {
    screening.nominations.push_back({Nomination::kTriplet, true, range.first, 1, 1U << 30, {}});
  });
  EXPECT_THROW(search_unit(unit, faulty), DeviceError);
}

INSTANTIATE_TEST_SUITE_P(BothRules, SearchLoop, testing::Values(0, 512));

class CellsInCheckpoints : public SearchLoop {};

TEST_P(CellsInCheckpoints, ThatAreWrongOrWildDoNotBlameTheNextDevice) {
  SearchOptions options;
  options.checkpoint_interval = {};
  v1::Checkpoint saved;
  options.on_progress = [&](const SearchProgress& progress) {
    saved.ParseFromString(progress.checkpoint);
    return saved.cell_contenders().empty();
  };
  ASSERT_FALSE(search_unit(unit, honest, options));

  v1::Checkpoint wrong = saved;
  wrong.mutable_cell_contenders(0)->set_low(1e6);
  wrong.mutable_cell_contenders(0)->set_high(1e6);
  EXPECT_THROW(search_unit(unit, honest, {wrong.SerializeAsString()}), InputError);
  saved.mutable_cell_contenders(0)->set_position(1U << 30);
  EXPECT_THROW(search_unit(unit, honest, {saved.SerializeAsString()}), InputError);
}

INSTANTIATE_TEST_SUITE_P(StrongestRule, CellsInCheckpoints, testing::Values(512));

std::function<void()> start_shell_worker(const std::string& script) {
  return [=] { const Worker worker({"/bin/sh", {"-c", script}, std::chrono::milliseconds(2000)}); };
}

TEST(Worker, SaysWhyAWorkerDidNotStart) {
  const auto fails_with = [](const char* text) {
    return testing::ThrowsMessage<DeviceError>(testing::HasSubstr(text));
  };
  EXPECT_THAT([] { const Worker worker({"/no/such/worker", {}}); }, fails_with("/no/such/worker"));
  EXPECT_THAT(start_shell_worker("echo libcufft is missing >&2"),
              fails_with("libcufft is missing"));
  EXPECT_THAT(start_shell_worker("echo hello; exec sleep 60"), fails_with("no message"));
  EXPECT_THAT(start_shell_worker("exec sleep 60"), fails_with("did not answer"));
}

}  // namespace
}  // namespace chirpgrid
