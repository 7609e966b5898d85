// The arithmetic of recheck, audit and dispute, against the float64 search.

#include <cmath>
#include <set>

#include "tests/server/expectations.h"
#include "tests/server/planted_unit.h"
#include "workunits/seti/check/audit.h"
#include "workunits/seti/check/audit_screen.h"
#include "workunits/seti/check/recheck.h"
#include "workunits/seti/check/recheck_record.h"
#include "workunits/seti/exact/judge.h"
#include "workunits/seti/plan/trace.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid::server {
namespace {

using google::protobuf::FieldDescriptor;
using Type = v1::Detection::Type;

constexpr std::array kAllTypes{v1::Detection::SPIKE, v1::Detection::AUTOCORRELATION,
                               v1::Detection::GAUSSIAN, v1::Detection::PULSE,
                               v1::Detection::TRIPLET};

std::string fault_of(const PreparedUnit& unit, const v1::Result& result) {
  return recheck_result(unit, result).fault.value_or("");
}

int index_of_first(const v1::Result& result, Type type) {
  for (int i = 0; i < result.detections_size(); ++i) {
    if (result.detections(i).type() == type) return i;
  }
  throw std::runtime_error("no " + v1::Detection::Type_Name(type));
}

// Neither is faulted alone, nor by the other.
void expect_both_right(const PreparedUnit& unit, const v1::Result& a, const v1::Result& b) {
  for (const auto& [suspect, witness] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    EXPECT_EQ(fault_of(unit, *suspect), "");
    EXPECT_EQ(audit_result(unit, *suspect, 1, unit.plan.pair_count()).value_or(""), "");
    EXPECT_EQ(find_omission(unit, *suspect, *witness).proven.value_or(""), "");
  }
}

// Moves the threshold that decides on a record to just where the record lies.
void put_threshold_at(const v1::SetiRecord& record, double share, Plan& plan) {
  switch (record.type()) {
    case v1::Detection::SPIKE:
      plan.spikes.threshold = share * record.peak_power();
      break;
    case v1::Detection::AUTOCORRELATION:
      plan.autocorrelations.threshold = share * record.peak_power();
      break;
    case v1::Detection::GAUSSIAN:
      plan.gaussians.peak_power_threshold = share * record.peak_power() / record.mean_power();
      break;
    case v1::Detection::TRIPLET: {
      PairPowers powers(planted_unit().prepared, record.pair());
      const Chunk chunk(powers, record.bin(), record.position());
      const v1::TripletIndices& at = record.triplet();
      plan.triplet_threshold =
          share / chunk.mean *
          std::min({chunk.powers[at.first()], chunk.powers[at.middle()], chunk.powers[at.last()]});
      break;
    }
    default: {
      const uint32_t summed = record.fold().base_folds() << record.fold().level();
      const double height = share * summed * (1 + record.peak_power());
      double low = 1;
      double high = 1e4;
      for (int i = 0; i < 60; ++i) {
        const double middle = (low + high) / 2;
        (fold_threshold(middle, summed, record.profile_length()) < height ? low : high) = middle;
      }
      plan.pulses.threshold = low;
    }
  }
}

TEST(Checker, HonestResultsOfManyKindsOfUnitPass) {
  for (uint64_t seed = 1; seed <= 24; ++seed) {
    const UnitRecipe recipe{
        .seed = seed,
        .sample_count = 8192,
        .motion = seed % 3 == 0 ? TelescopeMotion::kTracking : TelescopeMotion::kDrifting,
        .max_chirp_hz_per_s = 0.02,
        .max_signals = seed % 4 == 0 ? static_cast<uint32_t>(seed) : 2000};
    v1::Unit unit = make_up_unit(
        recipe, seed % 5 == 0 ? std::vector<PlantedSignal>() : one_signal_of_each_type(recipe));
    unit.mutable_narrowband()->mutable_spikes()->set_per_spectrum(1 + seed % 2);
    const PreparedUnit prepared = prepare_unit(unit);
    const v1::Result result = search_exactly(prepared);
    SCOPED_TRACE("seed " + std::to_string(seed));
    expect_both_right(prepared, result, result);
  }
}

TEST(Checker, SilentAndConstantUnitsPass) {
  for (const char level : {0, 7}) {
    v1::Unit unit = tiny_unit();
    std::ranges::fill(*unit.mutable_samples()->mutable_data(), level);
    const PreparedUnit prepared = prepare_unit(unit);
    const v1::Result result = search_exactly(prepared);
    expect_both_right(prepared, result, result);
  }
}

TEST(Checker, AlteringAnyFieldOfAnyTypeOfRecordIsCaught) {
  const auto& [unit, prepared, honest] = planted_unit();
  const auto* fields = v1::SetiRecord::descriptor();
  const auto* reflection = v1::SetiRecord::GetReflection();
  for (int i = 0; i < fields->field_count() * 10; ++i) {
    const FieldDescriptor* field = fields->field(i / 10);
    v1::Result altered = honest;
    v1::SetiRecord* record =
        i % 10 < 5 ? altered.mutable_detections(index_of_first(honest, kAllTypes[i % 5]))
                   : altered.mutable_best(i % 5);
    if (field->type() == FieldDescriptor::TYPE_DOUBLE) {
      const double value = reflection->GetDouble(*record, field);
      const bool frequency = value > 1e6;
      reflection->SetDouble(record, field, frequency ? value + 1e-3 : value * 1.001 + 1e-3);
    } else if (field->type() == FieldDescriptor::TYPE_UINT32) {
      reflection->SetUInt32(record, field, reflection->GetUInt32(*record, field) + 1);
    } else if (field->name() == "type") {
      record->set_type(kAllTypes[(i + 1) % 5]);
    } else if (field->name() == "fold") {
      record->mutable_fold()->set_period_steps(record->fold().period_steps() + 1);
    } else if (field->name() == "triplet") {
      record->mutable_triplet()->set_last(record->triplet().last() + 2);
    } else {
      record->set_profile(std::string(std::max<size_t>(record->profile().size(), 1), 'x'));
    }
    EXPECT_NE(fault_of(prepared, altered), "") << field->name() << " of record " << i % 10;
  }
}

TEST(Checker, AnInventedDetectionFailsEvenWithTrueValues) {
  const auto& [unit, prepared, honest] = planted_unit();
  std::set<RecordKey> real;
  for (const v1::SetiRecord& record : honest.detections()) real.insert(record_key(record));
  std::mt19937_64 random(1);
  RecordChecker forger(prepared);
  int tried = 0;
  for (int i = 0; i < 300; ++i) {
    v1::SetiRecord claim = honest.detections(index_of_first(honest, kAllTypes[i % 5]));
    claim.set_bin(1 + random() % (claim.fft_length() - 1));
    const std::optional<v1::SetiRecord> invented = forger.recompute(claim);
    if (!invented || real.contains(record_key(*invented))) continue;
    v1::Result forged = honest;
    *forged.add_detections() = *invented;
    std::sort(forged.mutable_detections()->begin(), forged.mutable_detections()->end(),
              found_before);
    EXPECT_NE(fault_of(prepared, forged), "") << invented->DebugString();
    ++tried;
  }
  EXPECT_GT(tried, 150);
}

TEST(Checker, MalformedResultsAreNamed) {
  const PlantedUnit& planted = planted_unit();
  const auto fault_after = [&](const std::function<void(v1::Result&)>& damage) {
    v1::Result result = planted.result;
    damage(result);
    return fault_of(planted.prepared, result);
  };
  EXPECT_THAT(fault_after([](auto& r) { r.Clear(); }), HasSubstr("version"));
  EXPECT_THAT(fault_after([](auto& r) { r.mutable_trace()->pop_back(); }), HasSubstr("trace"));
  EXPECT_THAT(fault_after([](auto& r) { r.set_overflow(true); }), HasSubstr("overflow"));
  EXPECT_THAT(fault_after([](auto& r) { r.clear_best(); }), HasSubstr("beats the best"));
  EXPECT_THAT(fault_after([](auto& r) { r.mutable_best(0)->set_peak_power(NAN); }),
              HasSubstr("peak power"));
  EXPECT_THAT(fault_after([](auto& r) { r.mutable_best(0)->set_pair(~0U); }),
              HasSubstr("not there"));
  EXPECT_THAT(fault_after([](auto& r) { r.mutable_detections()->SwapElements(0, 9); }),
              HasSubstr("order"));
  EXPECT_THAT(fault_after([](auto& r) { *r.mutable_detections(1) = r.detections(0); }),
              HasSubstr("twice"));
}

TEST(Checker, AMillionRecordsAreRefusedUnparsed) {
  const Plan& plan = planted_unit().prepared.plan;
  std::string bytes;
  for (int i = 0; i < 1'000'000; ++i) bytes.append("\x12\x00", 2);
  EXPECT_FALSE(parse_untrusted_result(plan, bytes));
  EXPECT_FALSE(parse_untrusted_result(plan, bytes.substr(0, 10'000)));
  EXPECT_TRUE(parse_untrusted_result(plan, bytes.substr(0, 100)));
}

TEST(Checker, WhateverPassesAfterRandomDamageHoldsOnlyTrueDetections) {
  const PlantedUnit& planted = planted_unit();
  std::set<RecordKey> real;
  for (const v1::SetiRecord& record : planted.result.detections()) real.insert(record_key(record));
  const std::string honest = planted.result.SerializeAsString();
  int passed = 0;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    std::mt19937_64 random(seed);
    std::string bytes = honest;
    for (uint64_t i = 0; i <= seed % 3; ++i)
      bytes[random() % bytes.size()] = static_cast<char>(random());
    const std::optional<v1::Result> result = parse_untrusted_result(planted.prepared.plan, bytes);
    if (!result) continue;
    const Recheck recheck = recheck_result(planted.prepared, *result);
    if (recheck.fault) continue;
    ++passed;
    for (const v1::SetiRecord& record : recheck.exact.detections()) {
      ASSERT_TRUE(real.contains(record_key(record))) << "seed " << seed;
    }
  }
  EXPECT_GT(passed, 0);  // Such as a change in the last digits of a value.
  EXPECT_LT(passed, 150);
}

TEST(Checker, ARecordAtItsThresholdIsRightEitherWayAndSoIsTheCut) {
  const PlantedUnit& planted = planted_unit();
  for (const Type type : kAllTypes) {
    SCOPED_TRACE(v1::Detection::Type_Name(type));
    const v1::SetiRecord& record = planted.result.detections(index_of_first(planted.result, type));
    PreparedUnit unit = planted.prepared;
    const auto search_at = [&](double share) {
      put_threshold_at(record, share, unit.plan);
      return search_exactly(unit);
    };
    for (const bool cut : {false, true}) {
      if (cut) unit.plan.max_signals = index_of_first(search_at(1 - 5e-8), type) + 1;
      const v1::Result with = search_at(1 - 5e-8);
      const v1::Result without = search_at(1 + 5e-8);
      ASSERT_NE(with.SerializeAsString(), without.SerializeAsString());
      if (type == v1::Detection::PULSE) continue;  // Its records carry the threshold: see below.
      put_threshold_at(record, 1, unit.plan);
      expect_both_right(unit, with, without);
      put_threshold_at(record, 1 + 1e-6, unit.plan);
      EXPECT_NE(fault_of(unit, with), "");
      put_threshold_at(record, 1 - 1e-6, unit.plan);
      EXPECT_TRUE(find_omission(unit, without, with).proven);
    }
  }
}

TEST(Checker, APulseAtItsThresholdIsBorderline) {
  const PlantedUnit& planted = planted_unit();
  const auto& pulse =
      planted.result.detections(index_of_first(planted.result, v1::Detection::PULSE));
  PreparedUnit unit = planted.prepared;
  for (const auto& [share, standing] :
       {std::pair(1 - 1e-6, Standing::kYes), std::pair(1 - 5e-8, Standing::kBorderline),
        std::pair(1 + 5e-8, Standing::kBorderline), std::pair(1 + 1e-6, Standing::kNo)}) {
    put_threshold_at(pulse, share, unit.plan);
    EXPECT_EQ(RecordChecker(unit).standing(pulse), standing) << share;
  }
}

TEST(Checker, EitherOfTwoTiedPeaksIsRight) {
  // Real samples have a mirrored spectrum, so at zero drift each bin has a twin.
  PreparedUnit unit = prepare_unit(tiny_unit());
  for (size_t n = 0; n < unit.samples.size(); ++n) {
    unit.samples[n] =
        unit.samples[n].real() + (n < 512 ? 0.02 * std::cos(0.5 * static_cast<double>(n)) : 0);
  }
  const v1::Result result = search_exactly(unit);
  v1::Result mirrored = result;
  RecordChecker checker(unit);
  int twins = 0;
  for (auto* records : {mirrored.mutable_detections(), mirrored.mutable_best()}) {
    for (v1::SetiRecord& record : *records) {
      if (record.type() != v1::Detection::SPIKE) continue;
      record.set_bin(record.fft_length() - record.bin());
      record = checker.recompute(record).value();
      ++twins;
    }
  }
  EXPECT_GE(twins, 2);
  expect_both_right(unit, result, mirrored);
}

TEST(Checker, SkippingHalfThePairsIsCaughtAtLeastNineTimesInTen) {
  const PreparedUnit unit = prepare_unit(make_up_unit({.sample_count = 8192}));
  const v1::Result honest = search_exactly(unit);
  // The cheat interpolates between the nearest computed pairs of the same length and sign.
  std::map<std::pair<int, bool>, std::vector<uint32_t>> runs;
  for (uint32_t pair = 0; pair < unit.plan.pair_count(); ++pair) {
    runs[{unit.plan.pairs[pair].length_index, unit.plan.pairs[pair].chirp_steps < 0}].push_back(
        pair);
  }
  std::mt19937_64 random(1);
  for (const bool guess : {true, false}) {
    int caught = 0;
    for (int trial = 0; trial < 200; ++trial) {
      v1::Result cheat = honest;
      std::string& trace = *cheat.mutable_trace();
      for (const auto& [kind, run] : runs) {
        for (size_t i = 1; i < run.size(); i += 2) {
          const char before = trace[run[i - 1]];
          const auto step =
              static_cast<int8_t>(trace[run[i + 1 < run.size() ? i + 1 : i - 1]] - before);
          trace[run[i]] = static_cast<char>(guess ? random() : before + step / 2);
        }
      }
      caught += audit_result(unit, cheat, random()) ? 1 : 0;
    }
    EXPECT_GE(caught, 180) << (guess ? "guessing" : "interpolating");
    RecordProperty(guess ? "guessing" : "interpolating", caught);
  }
}

TEST(Checker, TheAuditsQuickLookAgreesWithFloat64) {
  const PreparedUnit& unit = planted_unit().prepared;
  AuditScreener screener(unit);
  int equal = 0;
  for (uint32_t pair = 0; pair < unit.plan.pair_count(); ++pair) {
    PairPowers powers(unit, pair);
    const SpectrumPeaks last(powers, v1::Detection::SPIKE, powers.length().spectra - 1);
    const AuditScreen screen = screener.screen(pair, last.power(last.candidates().at(0)));
    EXPECT_TRUE(trace_bytes_agree(screen.trace, powers.trace())) << pair;
    equal += screen.trace == powers.trace() ? 1 : 0;
    if (!powers.length().spikes) continue;
    ASSERT_FALSE(screen.spikes.empty()) << pair;
    EXPECT_EQ(screen.spikes.back().spectrum, powers.length().spectra - 1) << pair;
    EXPECT_GE(screen.spikes.back().most_power, last.power(screen.spikes.back().bin)) << pair;
  }
  EXPECT_GE(equal, unit.plan.pair_count() - 1);
}

TEST(Checker, TheAuditFindsAMissingSpikeAndForgivesARoundingStep) {
  const auto& [unit, prepared, honest] = planted_unit();
  const uint32_t all = prepared.plan.pair_count();
  EXPECT_THAT(
      audit_result(prepared, result_omitting(honest, v1::Detection::SPIKE), 1, all).value_or(""),
      HasSubstr("leaves out the spike"));
  v1::Result rounded = honest;
  for (char& byte : *rounded.mutable_trace()) ++byte;
  EXPECT_FALSE(audit_result(prepared, rounded, 1, all));
  for (char& byte : *rounded.mutable_trace()) ++byte;
  EXPECT_TRUE(audit_result(prepared, rounded, 1, 1));
}

TEST(Checker, TheAuditShowsASkippedSearchByItsMissingBestSignal) {
  const PreparedUnit unit =
      prepare_unit(make_up_unit({.sample_count = 1 << 15, .max_chirp_hz_per_s = 0.02}));
  // Noise has no best triplet, so only a test unit or a replica shows that search to be skipped.
  for (const Type type : {v1::Detection::SPIKE, v1::Detection::AUTOCORRELATION,
                          v1::Detection::GAUSSIAN, v1::Detection::PULSE}) {
    const v1::Result lazy = result_without_search(unit, type);
    int caught = 0;
    for (uint64_t seed = 0; seed < 20; ++seed) caught += audit_result(unit, lazy, seed) ? 1 : 0;
    EXPECT_GE(caught, 10) << v1::Detection::Type_Name(type);
    RecordProperty(v1::Detection::Type_Name(type), caught);
  }
}

TEST(Checker, ALongAuditFindsAMissingDetectionOfAnyType) {
  const auto& [unit, prepared, honest] = planted_unit();
  for (const Type type : kAllTypes) {
    v1::Result lazy = honest;
    lazy.clear_detections();
    for (const v1::SetiRecord& record : honest.detections()) {
      if (record.type() != type) *lazy.add_detections() = record;
    }
    EXPECT_THAT(audit_result(prepared, lazy, 1, 30000).value_or(""), HasSubstr("leaves out"))
        << type;
  }
}

TEST(Checker, ADisputeShowsWhoOmittedADetectionOfAnyType) {
  const auto& [unit, prepared, honest] = planted_unit();
  for (const Type type : kAllTypes) {
    const v1::Result lazy = result_omitting(honest, type);
    EXPECT_THAT(find_omission(prepared, lazy, honest).proven.value_or(""), HasSubstr("leaves out"));
    EXPECT_FALSE(find_omission(prepared, honest, lazy).proven);
  }
}

}  // namespace
}  // namespace chirpgrid::server
