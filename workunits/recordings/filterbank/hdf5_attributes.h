#pragma once

#include <optional>
#include <string>

#include "workunits/recordings/bytes.h"
#include "workunits/recordings/filterbank/hdf5_library.h"

namespace chirpgrid::recordings {

// The library trusts a type's description, and would reach outside a value by a damaged one.
bool is_sound_number(hid_t type);

// A dataset's attributes, in whatever type their writer chose. The caller holds the lock.
class Hdf5Attributes {
 public:
  Hdf5Attributes(hid_t dataset, Bytes& file) : dataset_(dataset), file_(file) {}

  // Empty if it is missing.
  [[nodiscard]] std::string text(const char* key) const;
  [[nodiscard]] std::optional<double> number(const char* key) const;

 private:
  [[nodiscard]] std::optional<Hdf5Id> open(const char* key) const;
  [[nodiscard]] std::string variable_text(hid_t attribute, hid_t type) const;

  hid_t dataset_;
  Bytes& file_;
};

}  // namespace chirpgrid::recordings
