#include "workunits/recordings/filterbank/hdf5_attributes.h"

#include <absl/strings/numbers.h>

#include "common/text.h"
#include "workunits/input_error.h"
#include "workunits/recordings/quantities.h"

#if H5_VERSION_GE(1, 13, 0)
#include <H5Tdevelop.h>
#endif

namespace chirpgrid::recordings {
namespace {

constexpr size_t kMaxAttributeBytes = 1 << 16;

// A heap is "GCOL" and 12 bytes, and then objects: an index (2 bytes), 6 more, a size (8), and the
// content, padded to a multiple of 8.
std::string heap_object(std::string_view heap, uint32_t index) {
  for (size_t at = 16; heap.starts_with("GCOL") && at + 16 <= heap.size();) {
    const auto size = field_at<uint64_t>(heap, at + 8);
    if (size > heap.size() - at - 16) break;
    if (field_at<uint16_t>(heap, at) == index) return std::string(heap.substr(at + 16, size));
    at += 16 + (size + 7) / 8 * 8;
  }
  throw InputError("it is damaged: the text of an attribute is not in its heap");
}

}  // namespace

bool is_sound_number(hid_t type) {
  const size_t bits = 8 * H5Tget_size(type);
  if (bits == 0 || bits > 128 || H5Tget_precision(type) == 0 ||
      static_cast<size_t>(H5Tget_offset(type)) + H5Tget_precision(type) > bits) {
    return false;
  }
  if (H5Tget_class(type) != H5T_FLOAT) return H5Tget_class(type) == H5T_INTEGER;
  size_t sign = 0;
  size_t exponent = 0;
  size_t exponent_bits = 0;
  size_t mantissa = 0;
  size_t mantissa_bits = 0;
  hdf5_checked(H5Tget_fields(type, &sign, &exponent, &exponent_bits, &mantissa, &mantissa_bits));
  return sign < bits && exponent + exponent_bits <= bits && mantissa + mantissa_bits <= bits &&
         exponent_bits > 0 && exponent_bits < 32 && mantissa_bits > 0;
}

std::string Hdf5Attributes::text(const char* key) const {
  const std::optional<Hdf5Id> attribute = open(key);
  if (!attribute) return "";
  const Hdf5Id type(H5Aget_type(attribute->get()));
  if (H5Tget_class(type.get()) != H5T_STRING || H5Tget_size(type.get()) > kMaxAttributeBytes)
    return "";
  std::string text(H5Tget_size(type.get()), '\0');
  if (H5Tis_variable_str(type.get()) > 0) {
    text = variable_text(attribute->get(), type.get());
  } else {
    hdf5_checked(H5Aread(attribute->get(), type.get(), text.data()));
  }
  return trimmed(text.substr(0, text.find('\0')));
}

std::optional<double> Hdf5Attributes::number(const char* key) const {
  const std::optional<Hdf5Id> attribute = open(key);
  if (!attribute) return std::nullopt;
  double value = 0;
  if (is_sound_number(Hdf5Id(H5Aget_type(attribute->get())).get())) {
    hdf5_checked(H5Aread(attribute->get(), H5T_NATIVE_DOUBLE, &value));
    return value;
  }
  const std::string written = text(key);
  return absl::SimpleAtod(written, &value) ? value : parse_sexagesimal(written);
}

// Nothing unless it holds one value. Some writers make that an array.
std::optional<Hdf5Id> Hdf5Attributes::open(const char* key) const {
  if (hdf5_checked(H5Aexists(dataset_, key)) == 0) return std::nullopt;
  Hdf5Id attribute(H5Aopen(dataset_, key, H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(Hdf5Id(H5Aget_space(attribute.get())).get()) != 1)
    return std::nullopt;
  return attribute;
}

// Text of variable length lies in a heap, on which the library crashes or hangs if one byte is
// wrong. So it is asked only for the reference as stored: a length, the heap's address, an index.
std::string Hdf5Attributes::variable_text(hid_t attribute, hid_t type) const {
  constexpr int64_t kMaxHeapBytes = 1 << 20;
  std::string reference(16, '\0');
  if (H5Aget_storage_size(attribute) != reference.size()) return "";
  const Hdf5Id as_stored(H5Tcreate(H5T_OPAQUE, reference.size()));
  const auto leave_as_is = [](hid_t, hid_t, H5T_cdata_t*, size_t, size_t, size_t, void*, void*,
                              hid_t) { return 0; };
  [[maybe_unused]] static const herr_t registered =
      H5Tregister(H5T_PERS_SOFT, "as stored", type, as_stored.get(), leave_as_is);
  hdf5_checked(H5Aread(attribute, as_stored.get(), reference.data()));
  if (field_at<uint32_t>(reference, 0) == 0) return "";

  hsize_t base = 0;  // Addresses count from the end of the user block.
  const Hdf5Id creation(H5Fget_create_plist(Hdf5Id(H5Iget_file_id(dataset_)).get()));
  hdf5_checked(H5Pget_userblock(creation.get(), &base));
  const auto address = static_cast<int64_t>(
      std::min<uint64_t>(base + field_at<uint64_t>(reference, 4), file_.size()));
  const auto heap_bytes = field_at<int64_t>(file_.read_up_to(address, 16), 8);
  return heap_object(file_.read_up_to(address, std::min(heap_bytes, kMaxHeapBytes)),
                     field_at<uint32_t>(reference, 12));
}

}  // namespace chirpgrid::recordings
