#pragma once

#include <stdexcept>

namespace chirpgrid {

// The device or its worker failed, hung or computed a wrong value. The unit is not to blame, and
// what threw this must not be used again.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace chirpgrid
