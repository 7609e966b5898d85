// What a machine has to search with.

#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "common/environment.h"
#include "gpu/opencl/device_info.h"
#include "gpu/worker/process.h"

namespace chirpgrid {

struct GpuProcess {
  int pid = 0;  // As the driver sees it, which in a container is not as we do.
  bool graphics = false;
  std::optional<uint64_t> memory_bytes;
  std::optional<double> load_percent;
};

// From NVML or from sysfs. A card may lack any of them.
struct GpuSensors {
  std::optional<double> temperature_c;
  std::optional<double> power_w;
  std::optional<double> power_limit_w;
  std::optional<double> fan_percent;
  std::optional<double> load_percent;
  std::optional<double> energy_joules;  // Since the driver was loaded.
  std::optional<double> clock_mhz;
  std::optional<double> memory_clock_mhz;
  std::optional<uint64_t> memory_free_bytes;
  std::optional<uint64_t> memory_used_bytes;  // Only from sysfs.
  std::vector<GpuProcess> processes;
  bool lists_every_process = true;  // Otherwise only those of our own user.
};

// A card that NVML does not know is under its PCI address.
using SensorsByUuid = std::map<std::string, GpuSensors>;

// What to read beside NVIDIA's cards. Reading may wake a card, so the others are left alone.
struct SensorRequest {
  std::vector<std::string> pci_addresses{};
  bool with_processes = false;
};

struct GpuInfo {
  std::string uuid;
  std::string name;
  std::string pci_address;
  int architecture = 0;  // 90 for compute capability 9.0.
  uint64_t memory_total_bytes = 0;
  bool visible_to_cuda = false;
  std::map<std::string, int> attributes;  // By the keys in gpu_attributes.h.
  GpuSensors sensors;

  [[nodiscard]] std::string compute_capability() const;
  [[nodiscard]] bool prohibits_computing() const;
  [[nodiscard]] bool is_mig_slice() const { return uuid.starts_with("MIG-"); }
};

struct DriverInfo {
  std::string version;   // "580.65.06", or empty.
  int cuda_version = 0;  // The newest CUDA that it runs: 13000 for 13.0. 0 with no driver.
  int cuda_status = 0;   // From cuInit.
  int nvml_status = 0;   // From nvmlInit.
  std::string error;     // Why CUDA shows no GPU, if it shows none.
  std::vector<GpuInfo> gpus;

  // With MIG, CUDA may show a process one slice and nothing else. CUDA_VISIBLE_DEVICES then
  // chooses what it sees.
  [[nodiscard]] bool shows_one_gpu_at_a_time() const;
};

// What a worker program was built for.
struct WorkerBuild {
  std::filesystem::path program;  // Empty if none is installed.
  std::string error;              // Why it does not start, if it does not.
  int cuda_runtime = 0;
  std::vector<int> architectures;
  std::vector<std::string> analyses{};

  [[nodiscard]] bool installed() const { return !program.empty(); }
  [[nodiscard]] bool needs_newer_than(const DriverInfo& driver) const;
  [[nodiscard]] bool supports(const GpuInfo& gpu) const;
};

struct OpenClDriver {
  std::filesystem::path icd_file{};  // Empty for whatever the loader finds by itself.
  std::string library{};
  std::string error{};       // If it hung or crashed.
  std::string load_error{};  // If its library, or one that that needs, is missing or damaged.
};

struct OpenClDevice : opencl::DeviceInfo {
  GpuSensors sensors;
  int place_among_gpus = 0;            // Of its driver, from 0.
  std::vector<std::string> variables;  // With which the loader takes only this device's driver.

  [[nodiscard]] bool compiles_our_kernels() const { return c_version >= 12; }
};

struct OpenClListing {
  bool has_loader = false;
  std::vector<OpenClDevice> devices{};
  std::string load_error{};
};

struct OpenClInfo {
  bool listed = false;  // Otherwise the rest is empty.
  bool has_loader = false;
  std::vector<OpenClDriver> drivers;
  // Cards, then integrated GPUs, then the rest. Within each, the better driver comes first.
  std::vector<OpenClDevice> devices;
  WorkerBuild worker;
  std::string rusticl_enable;  // The variable RUSTICL_ENABLE.

  // Empty if there are devices, and no driver failed.
  [[nodiscard]] std::string why_no_device() const;
  // Empty if the device can be used.
  [[nodiscard]] std::string why_unusable(const OpenClDevice& device) const;
};

struct CpuInfo {
  std::string name;
  unsigned cores = 0;
  unsigned threads = 0;
  unsigned usable_threads = 1;  // Within this process's affinity and CPU quota.
  std::string simd;
  uint64_t memory_bytes = 0;
};

struct Hardware {
  CpuInfo cpu;
  DriverInfo driver;
  std::vector<WorkerBuild> workers;  // CUDA's that are installed, the preferred one first.
  std::optional<std::string> cuda_visible_devices;
  OpenClInfo opencl;

  // CUDA_VISIBLE_DEVICES is set, and CUDA has not failed in a way that it cannot cause.
  [[nodiscard]] bool variable_may_hide_gpus() const;
  // The first worker that suits both card and driver, or else the one that is easiest to mend.
  [[nodiscard]] WorkerBuild worker_for(const GpuInfo& gpu) const;
  // Empty if the GPU can be used.
  [[nodiscard]] std::string why_unusable(const GpuInfo& gpu) const;

  // The same card as NVIDIA's libraries show it, or null.
  [[nodiscard]] const GpuInfo* cuda_twin_of(const OpenClDevice& device) const;
  // Each usable GPU that CUDA cannot serve, once. Not those that the owner has kept from CUDA.
  [[nodiscard]] std::vector<OpenClDevice> gpus_left_to_opencl() const;
  [[nodiscard]] bool is_left_to_opencl(const OpenClDevice& device) const;
};

// In lower case, and without "GPU-", "MIG-" or "OCL-".
std::string bare_uuid(std::string_view text);

// Whether `word` is this UUID or its start, in either case and with or without such a prefix.
bool names_gpu(std::string_view word, std::string_view uuid);

// "13.0" for 13000.
std::string cuda_version_text(int version);

// The oldest driver series that runs this CUDA runtime.
int oldest_driver_for(int cuda_runtime);

// `root` is where /proc and /sys are looked for.
CpuInfo probe_cpu(const std::filesystem::path& root = "/");

struct ProbePrograms {
  std::filesystem::path probe = program_folder() / "gpuclient-probe";
  std::filesystem::path worker = program_folder() / "gpuclient-cuda";
  // For the cards and drivers that CUDA 13 has left behind.
  std::filesystem::path cuda12_worker = worker.string() + "12";
  std::filesystem::path opencl_worker = worker.parent_path() / "gpuclient-opencl";
  std::filesystem::path system_root = "/";  // Where /dev, /etc, /proc and /sys are looked for.
  // A cold driver takes a second or two for each card.
  std::chrono::milliseconds timeout = std::chrono::seconds(20);
};

// Listing OpenCL's devices loads every driver, which can take longer than a search.
enum class OpenClListed : uint8_t { kAlways, kUnlessCudaServesEveryCard };

// Asks the drivers from child processes, which are killed if they hang. Failures are in the answer.
Hardware probe_hardware(const ProbePrograms& programs = {}, const std::stop_token& stop = {},
                        OpenClListed when = OpenClListed::kAlways);

// Reads the GPUs' sensors through a child process, which starts at the first reading and again
// after a failure. For one thread.
class SensorReader {
 public:
  explicit SensorReader(ProbePrograms programs = {}) : programs_(std::move(programs)) {}

  // Empty if the driver does not answer.
  SensorsByUuid read_all(const std::stop_token& stop = {}, const SensorRequest& request = {});
  GpuSensors read(const std::string& uuid) { return read_all()[uuid]; }

  // Lets go of the driver, which cannot be unloaded while a process holds it.
  void close() { child_.reset(); }

 private:
  ProbePrograms programs_;
  std::unique_ptr<LineProcess> child_;
};

// What gpuclient-probe prints: a line of JSON for each answer.

std::string encode_driver_info(const DriverInfo& driver);
std::string encode_opencl_listing(const OpenClListing& listing);
std::string encode_sensor_request(const SensorRequest& request);
std::string encode_sensors(const SensorsByUuid& sensors);

// Nothing for any other line, such as a warning from a driver.
std::optional<DriverInfo> decode_driver_info(const std::string& line);
std::optional<OpenClListing> decode_opencl_listing(const std::string& line);
std::optional<SensorRequest> decode_sensor_request(const std::string& line);
std::optional<SensorsByUuid> decode_sensors(const std::string& line);

// For `gpuclient probe`.
std::string hardware_json(const Hardware& hardware);

}  // namespace chirpgrid
