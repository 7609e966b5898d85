#include "gpu/seti/search.h"

#include <algorithm>
#include <chrono>
#include <deque>
#include <utility>

#include "workunits/analysis.h"
#include "workunits/seti/exact/judge.h"
#include "workunits/seti/plan/limits.h"
#include "workunits/seti/seti_unit.h"

namespace chirpgrid {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// One that the device works on, and one that waits so that it never has to.
constexpr size_t kRangesInFlight = 2;

class UnitSearch {
 public:
  UnitSearch(const PreparedUnit& unit, Engine& engine, const SearchOptions& options)
      : plan_(unit.plan),
        engine_(engine),
        confirmer_(unit, parse_message<v1::Checkpoint>(options.resume_from)),
        checkpoint_(options.resume_from),
        checkpoint_interval_(options.checkpoint_interval),
        next_pair_(findings().pairs_done()),
        total_operations_(plan_.total_operations()),
        resumed_operations_(plan_.operations(PairRange{0, next_pair_})),
        checkpoint_operations_(resumed_operations_) {
    engine.load(unit);
  }
  UnitSearch(const UnitSearch&) = delete;
  UnitSearch& operator=(const UnitSearch&) = delete;
  ~UnitSearch() { engine_.discard(); }

  [[nodiscard]] const Findings& findings() const { return confirmer_.findings(); }

  [[nodiscard]] SearchProgress progress() const {
    const double fraction = (resumed_operations_ + done_operations_) / total_operations_;
    return {findings().finished() ? 1 : fraction, checkpoint_,
            checkpoint_operations_ / total_operations_, confirm_time_.count(),
            engine_.preferred_range_time()};
  }

  // Collects and confirms one range.
  void advance() {
    const Clock::time_point start = Clock::now();
    submit_more();
    const PairRange range = in_flight_.front();
    in_flight_.pop_front();
    Screening screening = engine_.collect();
    if (screening.buffer_full && range.size() > 1) {
      retry_in_halves(range);
    } else {
      if (screening.buffer_full) {
        screening.nominations.assign(1, Nomination{});
        screening.nominations[0].pair = range.first;
      }
      confirm(range, std::move(screening));
    }

    // Loading and the first range are mostly overhead, so they give a speed only until there is
    // another.
    if (++ranges_timed_ == 2) timed_ = {};
    timed_.operations += plan_.operations(range);
    timed_.time += Clock::now() - start;
  }

 private:
  void retry_in_halves(PairRange range) {
    engine_.discard();
    in_flight_.clear();
    next_pair_ = range.first;
    most_pairs_ = range.size() / 2;
  }

  void confirm(PairRange range, Screening screening) {
    if (done_operations_ > 0) submit_more();
    const Clock::time_point start = Clock::now();
    try {
      confirmer_.confirm(range, std::move(screening));
      if (findings().finished() || start - checkpoint_time_ >= checkpoint_interval_) {
        confirmer_.settle();
        checkpoint_ = findings().checkpoint().SerializeAsString();
        checkpoint_operations_ = plan_.operations(PairRange{0, findings().pairs_done()});
        checkpoint_time_ = start;
      }
    } catch (const WrongScreening& error) {
      throw DeviceError(error.what());
    }
    confirm_time_ += Clock::now() - start;
    done_operations_ += plan_.operations(range);
    most_pairs_ = std::min(2 * most_pairs_, plan_.pair_count());
  }

  // The first range goes alone. It gives a speed to size the others by, and best signals without
  // which nearly everything in them would be nominated.
  void submit_more() {
    const size_t wanted = done_operations_ > 0 ? kRangesInFlight : 1;
    while (in_flight_.size() < wanted && next_pair_ < plan_.pair_count()) {
      in_flight_.push_back(next_range());
      next_pair_ = in_flight_.back().end;
      engine_.submit(in_flight_.back(), confirmer_.best_so_far());
    }
  }

  // As many slices as the device should get through in the time that it prefers, and at least one.
  [[nodiscard]] PairRange next_range() const {
    double budget = done_operations_ > 0
                        ? timed_.operations * (engine_.preferred_range_time() / timed_.time)
                        : 0;
    PairRange range{next_pair_, next_pair_};
    auto slice_end = std::ranges::upper_bound(plan_.slice_ends, next_pair_);
    do {
      budget -= plan_.operations(PairRange{range.end, *slice_end});
      range.end = *slice_end;
    } while (budget > 0 && ++slice_end != plan_.slice_ends.end());
    range.end = std::min(range.end, range.first + most_pairs_);
    return range;
  }

  const Plan& plan_;
  Engine& engine_;
  Confirmer confirmer_;
  std::string checkpoint_;
  Seconds checkpoint_interval_;
  Clock::time_point checkpoint_time_ = Clock::now();
  std::deque<PairRange> in_flight_;
  uint32_t next_pair_;
  uint32_t most_pairs_ = plan_.pair_count();  // In a range. It shrinks when nominations overflow.
  double total_operations_;
  double resumed_operations_;
  double checkpoint_operations_;
  double done_operations_ = 0;
  int ranges_timed_ = 0;
  struct {
    double operations = 0;
    Seconds time{0};  // Without the caller's pauses.
  } timed_;
  Seconds confirm_time_{0};
};

// SETI@home's search, as a Searcher on each kind of device.

class EngineSearcher final : public Searcher {
 public:
  explicit EngineSearcher(std::unique_ptr<Engine> engine) : engine_(std::move(engine)) {}

  std::optional<std::string> search(const LoadedUnit& unit, const SearchOptions& options) override {
    const auto result =
        search_unit(dynamic_cast<const SetiUnit&>(unit).prepared(), *engine_, options);
    return result ? std::optional(result->SerializeAsString()) : std::nullopt;
  }

  Measurements measure() override { return engine_->measure(); }

 private:
  std::unique_ptr<Engine> engine_;
};

}  // namespace

std::optional<v1::Result> search_unit(const PreparedUnit& unit, Engine& engine,
                                      const SearchOptions& options) {
  UnitSearch search(unit, engine, options);
  while (!search.findings().finished()) {
    search.advance();
    const bool go_on = !options.on_progress || options.on_progress(search.progress());
    if (!go_on && !search.findings().finished()) return std::nullopt;
  }
  return search.findings().checkpoint().partial();
}

std::unique_ptr<Searcher> make_searcher(std::unique_ptr<Engine> engine) {
  return std::make_unique<EngineSearcher>(std::move(engine));
}

SearcherFactory seti_searchers() {
  return {kNarrowbandName, [](unsigned threads) { return make_searcher(make_cpu_engine(threads)); },
          [](std::shared_ptr<Worker> worker) {
            return make_searcher(make_worker_engine(std::move(worker)));
          }};
}

}  // namespace chirpgrid
