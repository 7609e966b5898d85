#include "workunits/recordings/bytes.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/open_file.h"
#include "workunits/input_error.h"

namespace chirpgrid::recordings {
namespace {

OwnedDescriptor open_to_read(const std::filesystem::path& path) {
  OwnedDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) throw InputError(std::generic_category().message(errno));
  return file;
}

void read_all(const OwnedDescriptor& file, int64_t offset, std::span<char> into) {
  while (!into.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::pread(file.get(), into.data(), into.size(), offset));
    if (count < 0) throw InputError(std::generic_category().message(errno));
    if (count == 0) throw InputError(fmt::format("it is cut short before byte {}", offset));
    into = into.subspan(static_cast<size_t>(count));
    offset += count;
  }
}

// Bytes of a known size, that a function reads.
template <class Read>
class BytesReadBy : public Bytes {
 public:
  BytesReadBy(int64_t size_bytes, Read read) : size_bytes_(size_bytes), read_(std::move(read)) {}

  [[nodiscard]] int64_t size() const override { return size_bytes_; }
  void read(int64_t offset, std::span<char> into) override { read_(offset, into); }

 private:
  int64_t size_bytes_;
  Read read_;
};

template <class Read>
std::shared_ptr<Bytes> bytes_read_by(int64_t size_bytes, Read read) {
  return std::make_shared<BytesReadBy<Read>>(size_bytes, std::move(read));
}

}  // namespace

std::string Bytes::read_up_to(int64_t offset, int64_t size_bytes) {
  const int64_t available = std::max<int64_t>(std::min(size_bytes, size() - offset), 0);
  std::string bytes(static_cast<size_t>(available), '\0');
  read(offset, bytes);
  return bytes;
}

std::shared_ptr<Bytes> file_bytes(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (!error && !std::filesystem::is_regular_file(status)) {
    throw InputError("a recording must be a plain file, not a folder, a pipe or a device");
  }
  const uintmax_t size_bytes = std::filesystem::file_size(path, error);
  if (error) throw InputError(error.message());
  return part_of_file(path, 0, static_cast<int64_t>(size_bytes));
}

std::shared_ptr<Bytes> part_of_file(const std::filesystem::path& path, int64_t offset,
                                    int64_t size_bytes) {
  return bytes_read_by(size_bytes, [path, offset](int64_t at, std::span<char> into) {
    read_all(open_to_read(path), offset + at, into);
  });
}

std::shared_ptr<Bytes> open_file_bytes(const std::filesystem::path& path) {
  const int64_t size_bytes = file_bytes(path)->size();
  return bytes_read_by(size_bytes, [file = open_to_read(path)](int64_t at, std::span<char> into) {
    read_all(file, at, into);
  });
}

std::shared_ptr<Bytes> part_of(std::shared_ptr<Bytes> whole, int64_t offset, int64_t size_bytes) {
  return bytes_read_by(size_bytes,
                       [whole = std::move(whole), offset](int64_t at, std::span<char> into) {
                         whole->read(offset + at, into);
                       });
}

std::shared_ptr<Bytes> bytes_in_memory(const void* memory, size_t size_bytes) {
  const std::string_view bytes(static_cast<const char*>(memory), size_bytes);
  return bytes_read_by(std::ssize(bytes), [bytes](int64_t at, std::span<char> into) {
    bytes.copy(into.data(), into.size(), static_cast<size_t>(at));
  });
}

std::string sha512_hex(Bytes& bytes) {
  constexpr int64_t kPieceBytes = 1 << 20;
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  bool good = hash && EVP_DigestInit_ex(hash.get(), EVP_sha512(), nullptr) == 1;
  for (int64_t offset = 0; good && offset < bytes.size(); offset += kPieceBytes) {
    const std::string piece = bytes.read_up_to(offset, kPieceBytes);
    good = EVP_DigestUpdate(hash.get(), piece.data(), piece.size()) == 1;
  }
  std::array<unsigned char, SHA512_DIGEST_LENGTH> digest{};
  if (!good || EVP_DigestFinal_ex(hash.get(), digest.data(), nullptr) != 1) {
    throw std::runtime_error("OpenSSL cannot compute SHA-512");
  }
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace chirpgrid::recordings
