#include "client/daemon/devices/supervisor.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <sstream>

#include "client/daemon/rules.h"

namespace chirpgrid {
namespace {

std::vector<WorkerSlot> slots_for(const std::vector<Device>& devices) {
  const bool has_gpu = !std::ranges::all_of(devices, &Device::is_processor);
  std::vector<WorkerSlot> slots;
  std::map<std::string, unsigned> workers;
  slots.reserve(devices.size());
  for (const Device& device : devices) {
    slots.push_back({device, ++workers[device.id], device.is_processor() && has_gpu});
  }
  return slots;
}

}  // namespace

Instant Supervisor::step() {
  shared_.sleeps.look();
  const RigView rig = rig_.view();
  if (rig.hardware) {
    const Preferences preferences = shared_.preferences.get();
    DeviceChoice choice = choose_devices(preferences.devices, preferences.threads, *rig.hardware);
    const bool automatic = std::ranges::count(parse_device_list(preferences.devices), "auto") > 0;
    std::vector<Device> devices = choice.devices;
    if (automatic) add_opencl_stand_ins(devices, *rig.hardware);
    std::vector<WorkerSlot> slots = slots_for(devices);
    if (automatic && are_all_failing_gpus(devices)) {
      slots.push_back({cpu_device(rig.hardware->cpu, preferences.threads)});
      choice.reason = "using the CPU, because every GPU has failed and is benched";
    }
    fill_slots(slots, preferences, rig);

    std::set<std::string> active;
    for (const RunnerView& view : views()) {
      const bool away = view.failing || view.state == RunnerView::State::kResting;
      if (!away) active.insert(view.slot.device.id);
    }
    shared_.queue.set_active_devices(std::move(active));
    if (const auto old = choice_.set(choice); !old || old->reason != choice.reason) {
      spdlog::log(choice.missing.empty() ? spdlog::level::info : spdlog::level::warn, "{}",
                  choice.reason);
      remember_lost_gpus(choice, preferences, rig.hardware->driver);
      shared_.wakeup.note_change();
    }
    if (shared_.settings.exit_when_idle) end_if_nothing_works(choice, automatic);
  }
  std::erase_if(leaving_, [](const auto& runner) { return runner->has_stopped(); });
  return from_now(Duration(1));
}

// With "auto", a card that a reboot has taken away would leave no other trace.
void Supervisor::remember_lost_gpus(const DeviceChoice& choice, const Preferences& preferences,
                                    const DriverInfo& driver) {
  if (driver.gpus.empty() && driver.error.empty()) return;  // It has not been asked.
  const std::string fact = "GPUs chosen by " + preferences.devices;
  std::string chosen;
  for (const Device& device : choice.devices) {
    if (device.is_gpu()) chosen += device.id + ' ';
  }
  std::istringstream earlier(shared_.store.fact(fact));
  for (std::string id; earlier >> id;) {
    if (chosen.find(id) != std::string::npos) continue;
    shared_.troubles.remember(
        fmt::format("{} is gone; now {}", id.substr(0, kUuidShown), choice.reason));
  }
  if (!choice.missing.empty()) shared_.troubles.remember(choice.missing);
  shared_.store.put_fact(fact, chosen);
}

// The fault may be CUDA's and not the card's, as when a driver cannot compile the worker's PTX.
void Supervisor::add_opencl_stand_ins(std::vector<Device>& devices,
                                      const Hardware& hardware) const {
  for (const RunnerView& view : views()) {
    if (!view.failing || std::ranges::count(devices, view.slot.device) == 0) continue;
    const std::optional<Device> stand_in = opencl_stand_in(view.slot.device, hardware);
    if (stand_in && std::ranges::count(devices, *stand_in) == 0) devices.push_back(*stand_in);
  }
}

bool Supervisor::are_all_failing_gpus(const std::vector<Device>& devices) const {
  const std::vector<RunnerView> now = views();
  return std::ranges::all_of(devices, [&](const Device& device) {
    return device.is_gpu() && std::ranges::any_of(now, [&](const RunnerView& view) {
             return view.slot.device == device && view.failing;
           });
  });
}

void Supervisor::fill_slots(const std::vector<WorkerSlot>& slots, const Preferences& preferences,
                            const RigView& rig) {
  std::vector<Supervised> kept;
  for (const WorkerSlot& slot : slots) {
    const auto holder = std::ranges::find_if(supervised_, [&](const Supervised& supervised) {
      return supervised.runner && supervised.runner->view().slot == slot;
    });
    Supervised& supervised =
        kept.emplace_back(holder == supervised_.end() ? Supervised{} : std::move(*holder));
    DeviceRunner::Orders orders = orders_for(slot, supervised, preferences, rig);
    orders.power_w /=
        static_cast<double>(std::ranges::count(slots, slot.device, &WorkerSlot::device));
    if (!supervised.runner)
      supervised.runner = std::make_shared<DeviceRunner>(shared_, slot, orders);
    supervised.runner->set_orders(orders);
  }
  for (Supervised& unwanted : supervised_) {
    if (!unwanted.runner) continue;
    unwanted.runner->request_stop();
    leaving_.push_back(std::move(unwanted.runner));
  }
  supervised_ = std::move(kept);
  runners_.change([&](auto& runners) {
    runners.clear();
    for (const Supervised& supervised : supervised_) runners.push_back(supervised.runner);
  });
}

DeviceRunner::Orders Supervisor::orders_for(const WorkerSlot& slot, Supervised& supervised,
                                            const Preferences& preferences, const RigView& rig) {
  const auto found = rig.sensors.find(slot.device.id);
  const GpuSensors sensors = found == rig.sensors.end() ? GpuSensors{} : found->second;
  const RestConditions conditions{
      .paused = shared_.pauses.left_of(slot.device.id).has_value(),
      .on_battery = rig.on_battery,
      .date = shared_.surroundings.date(),
      .temperature_c = sensors.temperature_c,
      .wanted_by_others = rig.wanted_by_others.contains(slot.device.id)};
  Rest rest{reason_to_rest(preferences, conditions, supervised.hot)};
  if (rest.reason.empty() && slot.beside_gpus) rest = rest_beside_gpus(views());
  if (rest.reason.empty() && slot.device.type == Device::Type::kIntegrated) {
    rest = rest_of_integrated_gpu(slot.device, views());
  }
  const std::string& reason = rest.reason;
  if (std::exchange(supervised.rest_reason, reason) != reason && !reason.empty()) {
    // A card that hovers at its limit rests many times an hour.
    Instant& quiet_until = quiet_until_[slot.label() + reason];
    if (instant_now() >= quiet_until) {
      spdlog::info("{} rests: {}", slot.label(), reason);
      quiet_until = from_now(std::chrono::hours(1));
    }
  }
  return {rest, sensors.power_w.value_or(0)};
}

void Supervisor::end_if_nothing_works(const DeviceChoice& choice, bool automatic) {
  const std::vector<RunnerView> now = views();
  const auto is_gpu = [](const RunnerView& view) { return view.slot.device.is_gpu(); };
  const bool cpu_will_step_in = automatic && std::ranges::all_of(now, is_gpu);
  if (cpu_will_step_in || !std::ranges::all_of(now, &RunnerView::failing)) return;
  const std::string cause = now.empty() ? choice.missing : now.front().reason;
  shared_.end({true, "no device can work: " + cause + ". `gpuclient doctor` says how to mend it."});
}

std::vector<RunnerView> Supervisor::views() const {
  std::vector<RunnerView> views;
  for (const auto& runner : runners_.get()) views.push_back(runner->view());
  return views;
}

void Supervisor::stop_all() {
  fill_slots({}, {}, {});
  leaving_.clear();
}

}  // namespace chirpgrid
