#include "server/signals/upkeep.h"

#include <fmt/core.h>

#include <deque>
#include <system_error>

#include "common/sleep.h"
#include "server/signals/catalogue.h"
#include "server/signals/joiner.h"
#include "server/store/folder/integrity.h"
#include "server/store/writer.h"

namespace chirpgrid::server {
namespace {

using UpkeepClock = std::chrono::steady_clock;

constexpr int kUnitsAtOnce = 128;
constexpr std::chrono::milliseconds kLongestHold{5};  // A transaction starts no unit after this.

UnitSignals merge_unit(sqlite::Database& db, UnitId id) {
  const store::MergeInput input = store::merge_input(db, id);
  if (!input.result) return {id, std::nullopt, input.recording};
  const SearchedUnit unit = parse_searched_unit(input);
  return {id, input.result, input.recording, extent_of(unit), pieces_of(reader_of(unit), unit)};
}

class Upkeep {
 public:
  using Transact = std::function<void(const std::function<void(sqlite::Database&)>&)>;

  Upkeep(const store::DataFolder& folder, Transact transact)
      : reader_(folder.open()), transact_(std::move(transact)) {}

  void pass(const std::stop_token& stop) {
    std::string damage;
    for (UnitId after{}; !stop.stop_requested();) {
      const std::vector<UnitId> ids = store::unmerged_units(reader_, after, kUnitsAtOnce);
      if (ids.empty()) break;
      after = ids.back();
      std::deque<UnitSignals> units;
      std::optional<sqlite::Transaction> snapshot;  // Spares each read its own locks.
      snapshot.emplace(reader_, sqlite::Transaction::Mode::kRead);
      for (const UnitId id : ids) {
        try {
          if (!stop.stop_requested()) units.push_back(merge_unit(reader_, id));
        } catch (const std::exception& error) {
          damage = fmt::format("cannot find the signals of unit {}: {}", number(id), error.what());
        }
      }
      snapshot.reset();
      while (!units.empty() && !stop.stop_requested()) write_some(units);
    }
    if (!damage.empty()) throw std::runtime_error(damage);
  }

 private:
  void write_some(std::deque<UnitSignals>& units) {
    transact_([&](sqlite::Database& db) {
      const UpkeepClock::time_point start = UpkeepClock::now();
      Joiner joiner(db, cache_);
      do {
        joiner.replace(units.front());
        units.pop_front();
      } while (!units.empty() && UpkeepClock::now() - start < kLongestHold);
      joiner.finish();
    });
  }

  sqlite::Database reader_;
  Transact transact_;
  PieceCache cache_;
};

// Leaves the server, and other programs, three quarters of the time at least.
Upkeep::Transact yielding_to_others(store::Committer& committer) {
  return [&committer](const std::function<void(sqlite::Database&)>& work) {
    UpkeepClock::duration held{};
    committer.transact([&](sqlite::Database& db) {
      const UpkeepClock::time_point start = UpkeepClock::now();
      work(db);
      held = UpkeepClock::now() - start;
    });
    std::this_thread::sleep_for(std::min<UpkeepClock::duration>(3 * held, 100 * kLongestHold));
  };
}

}  // namespace

void update_signals(const store::DataFolder& folder) {
  store::Writer writer(folder.existing());
  // A power cut may undo these commits, but then it also puts their units back in the queue.
  writer.tune_for_repeatable_work();
  Upkeep(folder, [&](const auto& work) { writer.transact([&] { work(writer.db()); }); }).pass({});
}

std::set<std::string> catch_up_signals(const store::DataFolder& folder) {
  std::set<std::string> gaps;
  try {
    update_signals(folder);
  } catch (const sqlite::Error&) {
    throw;
  } catch (const std::system_error&) {
    throw;
  } catch (const std::runtime_error& error) {
    sqlite::Database db = folder.open();
    for (const UnitId unit : store::damaged_unmerged_units(db)) {
      gaps.insert(store::describe_damage(db, unit));
    }
    if (gaps.empty()) gaps.insert(error.what());
  }
  return gaps;
}

SignalKeeper::SignalKeeper(const store::DataFolder& folder, store::Committer& committer,
                           std::function<void(std::string_view)> log_error)
    : thread_([upkeep = std::make_unique<Upkeep>(folder, yielding_to_others(committer)),
               log_error = std::move(log_error)](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          try {
            upkeep->pass(stop);
          } catch (const std::exception& error) {
            log_error(error.what());
          }
          sleep_unless_stopped(stop, std::chrono::seconds(1));
        }
      }) {}

}  // namespace chirpgrid::server
