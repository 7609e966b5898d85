#pragma once

#include <future>
#include <memory>
#include <string>

#include "client/daemon/shared_state.h"
#include "workunits/analysis.h"

namespace chirpgrid {

v1::Device describe_to_server(const Device& device);

// The device computed a wrong result. The unit has already gone back to the queue.
class FailedAudit : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

struct ReadyUnit {
  Claim claim;
  v1::TaskProgress progress;
  std::unique_ptr<LoadedUnit> unit;
};

// The work on either side of a device's search: while it searches one unit, other threads prepare
// the next and audit the last. For one thread.
class UnitPipeline {
 public:
  UnitPipeline(SharedState& shared, Device device) : shared_(shared), device_(std::move(device)) {}

  // Begins to prepare a next unit, if there is one and none is under way.
  void look_ahead();
  // Nothing if the queue has no unit for this device now.
  std::unique_ptr<ReadyUnit> take();
  // Gives up the next unit, so that another device can have it.
  void drop_next();

  // A result that passes goes on to be reported. The last audit must have been collected.
  void begin_audit(std::unique_ptr<ReadyUnit> searched, std::string result);
  // Whether an audit had ended, or did while this waited. Throws FailedAudit.
  bool collect_audit(bool wait);

 private:
  std::unique_ptr<ReadyUnit> prepare(ClaimedTask claimed);
  void audit(const ReadyUnit& searched, const std::string& result);

  SharedState& shared_;
  Device device_;
  std::future<std::unique_ptr<ReadyUnit>> next_;
  std::future<void> audit_;
};

}  // namespace chirpgrid
