#pragma once

#include <prometheus/metric_family.h>

#include <algorithm>
#include <string>
#include <vector>

namespace chirpgrid {

// Values for Prometheus, as they are at one moment.
class MetricList {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;

  explicit MetricList(std::string prefix) : prefix_(std::move(prefix)) {}

  // A name that ends in _total is a counter's, and any other a gauge's.
  void add(std::string name, const char* help, double value, const Labels& labels = {}) {
    name = prefix_ + name;
    auto family = std::ranges::find(families_, name, &prometheus::MetricFamily::name);
    if (family == families_.end()) {
      using enum prometheus::MetricType;
      family =
          families_.insert(family, {name, help, name.ends_with("_total") ? Counter : Gauge, {}});
    }
    prometheus::ClientMetric& metric = family->metric.emplace_back();
    metric.label = labels;
    metric.gauge.value = value;
    metric.counter.value = value;
  }

  [[nodiscard]] const std::vector<prometheus::MetricFamily>& families() const { return families_; }

 private:
  std::string prefix_;
  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace chirpgrid
