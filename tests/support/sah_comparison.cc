#include "tests/support/sah_comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "workunits/seti/formats/sah_element.h"

namespace chirpgrid {
namespace {

struct SahField {
  std::string_view tag;
  double absolute;
  double relative;
};

// SETI@home computes in float32, which leaves its powers this far from ours at most.
constexpr double kFloat32Share = 3e-4;

// The frequencies are held to a small part of the finest bin, 0.075 Hz, and the Julian date to
// 26 ms.
constexpr std::array<SahField, 18> kSahFields{{
    {"fft_len", 0, 0},
    {"len_prof", 0, 0},
    {"chirp_rate", 1e-4, 0},
    {"freq", 0.005, 0},
    {"detection_freq", 0.01, 0},
    {"time", 3e-7, 0},
    {"ra", 1e-4, 0},
    {"decl", 1e-3, 0},
    {"peak_power", 0, kFloat32Share},
    {"mean_power", 0, kFloat32Share},
    {"max_power", 0, kFloat32Share},
    {"delay", 0, kFloat32Share},
    {"period", 0, kFloat32Share},
    {"sigma", 0, kFloat32Share},
    {"chisqr", 0, kFloat32Share},
    {"null_chisqr", 0, kFloat32Share},
    {"snr", 0, kFloat32Share},
    {"thresh", 0, kFloat32Share},
}};

struct SahRecord {
  std::string type;
  std::array<double, kSahFields.size()> values;

  [[nodiscard]] bool agrees_with(const SahRecord& other) const {
    for (size_t i = 0; i < values.size(); ++i) {
      const double size = std::max(std::abs(values[i]), std::abs(other.values[i]));
      const double allowed = kSahFields[i].absolute + kSahFields[i].relative * size;
      if (std::abs(values[i] - other.values[i]) > allowed) return false;
    }
    return type == other.type;
  }

  [[nodiscard]] std::string describe() const {
    std::string text = type;
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i] != 0) text += fmt::format(" {}={:.14g}", kSahFields[i].tag, values[i]);
    }
    return text;
  }
};

std::vector<SahRecord> read_sah_records(std::string_view text) {
  if (const auto header = SahElement(text).find("workunit_header")) {
    text = {header->whole().end(), text.end()};
  }
  std::vector<SahRecord> records;
  for (const std::string prefix : {"", "best_"}) {
    for (const char* type : {"spike", "autocorr", "gaussian", "pulse", "triplet"}) {
      for (const SahElement& element : SahElement(text).find_all(prefix + type)) {
        SahRecord& record = records.emplace_back();
        record.type = prefix + type;
        for (size_t i = 0; i < kSahFields.size(); ++i) {
          record.values[i] = element.number(kSahFields[i].tag);
        }
      }
    }
  }
  return records;
}

// Near twins may each agree with several records, so partners are found by bipartite matching.
class SahMatching {
 public:
  explicit SahMatching(const std::vector<SahRecord>& found)
      : found_(found), partners_(found.size()) {}

  bool add(const SahRecord& expected) {
    std::vector<bool> tried(found_.size());
    return augment(expected, tried);
  }
  [[nodiscard]] bool has_partner(size_t found) const { return partners_[found] != nullptr; }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): It goes only as deep as there are near twins.
  bool augment(const SahRecord& expected, std::vector<bool>& tried) {
    for (size_t i = 0; i < found_.size(); ++i) {
      if (tried[i] || !expected.agrees_with(found_[i])) continue;
      tried[i] = true;
      if (partners_[i] == nullptr || augment(*partners_[i], tried)) {
        partners_[i] = &expected;
        return true;
      }
    }
    return false;
  }

  const std::vector<SahRecord>& found_;
  std::vector<const SahRecord*> partners_;
};

}  // namespace

std::vector<std::string> sah_differences(std::string_view expected, std::string_view found) {
  const std::vector<SahRecord> expected_records = read_sah_records(expected);
  const std::vector<SahRecord> found_records = read_sah_records(found);
  if (expected_records.empty()) return {"the expected result has no record"};

  std::vector<std::string> differences;
  SahMatching matching(found_records);
  for (const SahRecord& record : expected_records) {
    if (!matching.add(record)) differences.push_back("missing: " + record.describe());
  }
  for (size_t i = 0; i < found_records.size(); ++i) {
    if (!matching.has_partner(i)) differences.push_back("extra: " + found_records[i].describe());
  }
  return differences;
}

}  // namespace chirpgrid
