// Made-up drivers and their cards, as text that a test writes and a fake driver reads.

#pragma once

#include <cstdint>
#include <iomanip>
#include <istream>
#include <ostream>
#include <string>
#include <vector>

namespace chirpgrid {

struct FakeGpu {
  int number = 1;  // 1 to 9. It is the PCI bus, and every digit of the UUID.
  std::string name = "Fake H200";
  int architecture = 90;
  uint64_t memory_bytes = uint64_t{141} << 30;
  int temperature_c = 50;
  int game_pid = 0;
  bool hidden = false;  // From CUDA.
  int mig_slices = 0;   // Up to 7, numbered from 1.

  [[nodiscard]] std::string uuid() const {
    std::string text = "GPU";
    for (const size_t digits : {8, 4, 4, 4, 12})
      text += '-' + std::string(digits, static_cast<char>('0' + number));
    return text;
  }

  [[nodiscard]] std::string slice_uuid(int slice) const {
    return "MIG-a" + std::to_string(slice) + uuid().substr(6);
  }
};

struct FakeState {
  static constexpr int kHang = -1;
  static constexpr int kCrash = -2;

  std::vector<FakeGpu> gpus{};
  int cuda_status = 0;
  int cuda_version = 13000;
  std::string version = "580.65.06";
};

inline std::ostream& operator<<(std::ostream& out, const FakeState& state) {
  out << state.cuda_status << ' ' << state.cuda_version << ' ' << state.version << '\n';
  for (const FakeGpu& gpu : state.gpus) {
    out << gpu.number << ' ' << std::quoted(gpu.name) << ' ' << gpu.architecture << ' '
        << gpu.memory_bytes << ' ' << gpu.temperature_c << ' ' << gpu.game_pid << ' ' << gpu.hidden
        << ' ' << gpu.mig_slices << '\n';
  }
  return out;
}

inline std::istream& operator>>(std::istream& in, FakeState& state) {
  in >> state.cuda_status >> state.cuda_version >> state.version;
  for (FakeGpu gpu; in >> gpu.number >> std::quoted(gpu.name) >> gpu.architecture >>
                    gpu.memory_bytes >> gpu.temperature_c >> gpu.game_pid >> gpu.hidden >>
                    gpu.mig_slices;) {
    state.gpus.push_back(gpu);
  }
  return in;
}

struct FakeOpenClDevice {
  std::string name{};
  std::string vendor = "Advanced Micro Devices, Inc.";
  std::string type = "card";  // Or "integrated" or "cpu".
  int bus = 0;                // With 0, the driver gives no PCI address.
  std::string c_version = "1.2";
};

struct FakeOpenCl {
  static constexpr const char* kHang = "hang";
  static constexpr const char* kCrash = "crash";

  std::string platform;  // Its name, or one of those two.
  std::vector<FakeOpenClDevice> devices{};
};

inline std::ostream& operator<<(std::ostream& out, const FakeOpenCl& state) {
  out << std::quoted(state.platform) << '\n';
  for (const FakeOpenClDevice& device : state.devices) {
    out << std::quoted(device.name) << ' ' << std::quoted(device.vendor) << ' ' << device.type
        << ' ' << device.bus << ' ' << device.c_version << '\n';
  }
  return out;
}

inline std::istream& operator>>(std::istream& in, FakeOpenCl& state) {
  in >> std::quoted(state.platform);
  for (FakeOpenClDevice device; in >> std::quoted(device.name) >> std::quoted(device.vendor) >>
                                device.type >> device.bus >> device.c_version;) {
    state.devices.push_back(device);
  }
  return in;
}

}  // namespace chirpgrid
