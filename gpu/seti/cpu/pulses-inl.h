// Pulses. Every period is folded in 16-bit upper bounds, and the rare family that comes near a
// threshold or the best score is folded again in float32.

#include <algorithm>
#include <cmath>

#include "gpu/seti/cpu/coarse_folds-inl.h"
#include "gpu/seti/cpu/kernels.h"
#include "gpu/seti/cpu/refold.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::cpu::HWY_NAMESPACE {

// Coarse units in a chunk's mean. Samples are cut at 51 means, which is over the usual thresholds.
constexpr float kCoarseScale = 256;

// A fold that passes its threshold, or reaches `score`, exceeds its gate. So does one at level 0
// that holds a sample that was cut.
void set_gates(const FoldTable& table, float score, PulseBuffers& buffers) {
  score = std::clamp(score, 0.0F, 1.0F);
  if (buffers.gates_table == &table && buffers.gates_score == score) return;
  buffers.gates_table = &table;
  buffers.gates_score = score;

  uint16_t* gate = at_least(buffers.gates, table.thresholds.size());
  const double* threshold = table.thresholds.data();
  for (const PeriodFamily& family : table.families) {
    double scale = kCoarseScale;
    double terms = family.base_folds;
    for (uint32_t level = 0; level < table.levels; ++level, scale /= 2, terms *= 2) {
      const double wanted = terms + score * (*threshold++ - terms);
      const double most = level == 0 ? kMaxCoarseSample - 1 : UINT16_MAX;
      *gate++ = static_cast<uint16_t>(std::min(wanted * scale - 1, most));
    }
  }
}

// As 2 sqrt(y) <= 1 + y, a sample y with the error e is at most (y (1 + e) + e + e^2) / (1 - e)^2.
// Sums of these reach the top of series_sum_interval.
void round_up(const Chunk& chunk, float power_cap, uint32_t first_lane, Coarse* samples) {
  const float error = chunk.error;
  const float grown =
      kCoarseScale * (1 + error) / ((1 - error) * (1 - error)) * (1 + 2 * kSumError);
  const Floats most = all(std::min<float>(grown * (power_cap + error) + 1, kMaxCoarseSample));
  const hn::Rebind<uint16_t, FloatTag> narrow;
  for (uint32_t lane = 0; lane < kCoarseLanes; lane += kLanes) {
    const Floats factor = all(grown) / load(chunk.means, first_lane + lane);
    const Floats offset = all(grown * error + 1);
    uint16_t* out = reinterpret_cast<uint16_t*>(samples) + lane;
    for (const Row& row : chunk.rows) {
      const Floats bound = hn::MulAdd(load(row, first_lane + lane), factor, offset);
      const auto whole = hn::ConvertTo(hn::RebindToSigned<FloatTag>(), hn::Min(bound, most));
      hn::Store(hn::DemoteTo(narrow, whole), narrow, out);
      out += kCoarseLanes;
    }
  }
  std::fill_n(samples + chunk.rows.size(), kCoarsePadding, hn::Zero(kCoarse));
}

void pulse_kernel(PairContext& pair, const Chunk& chunk, Stripe stripe, PulseBuffers& buffers) {
  constexpr uint32_t kParts = kRowLanes / kCoarseLanes;
  const FoldTable& table = pair.tables().folds;
  const size_t length = chunk.rows.size() + kCoarsePadding;
  auto* samples = reinterpret_cast<Coarse*>(at_least(buffers.coarse_samples, length));
  auto* profiles = reinterpret_cast<Coarse*>(at_least(buffers.coarse_profiles, length));
  for (uint32_t part = 0; part < kParts; ++part) {
    round_up(chunk, static_cast<float>(pair.plan().rule.pulse_power_cap), part * kCoarseLanes,
             samples + part * length);
  }

  constexpr std::array kTests{FamilyFolder<3>::exceeds, FamilyFolder<4>::exceeds,
                              FamilyFolder<5>::exceeds};
  Refolder refolder(pair, chunk, buffers.profile);
  set_gates(table, pair.findings().floor(Nomination::kPulse), buffers);
  for (size_t index = stripe.index; index < table.families.size(); index += stripe.count) {
    const PeriodFamily& family = table.families[index];
    bool exceeds = false;
    for (uint32_t part = 0; part < kParts && !exceeds; ++part) {
      exceeds = kTests[family.base_folds - kMinBaseFolds](
          samples + part * length, family.profile_length, table.levels,
          &buffers.gates[index * table.levels], profiles);
    }
    if (!exceeds) continue;
    if (pair.settled()) return;
    refolder.refold(index);
    set_gates(table, pair.findings().floor(Nomination::kPulse), buffers);
  }
  refolder.finish();
}

}  // namespace chirpgrid::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
