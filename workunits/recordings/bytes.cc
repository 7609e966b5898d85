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

class FilePart : public Bytes {
 public:
  FilePart(std::filesystem::path path, int64_t start, int64_t size_bytes)
      : path_(std::move(path)), start_(start), size_bytes_(size_bytes) {}

  [[nodiscard]] int64_t size() const override { return size_bytes_; }

  void read(int64_t offset, std::span<char> into) override {
    const OwnedDescriptor file(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
    if (file.get() < 0) throw InputError(std::generic_category().message(errno));
    while (!into.empty()) {
      const ssize_t count =
          TEMP_FAILURE_RETRY(::pread(file.get(), into.data(), into.size(), start_ + offset));
      if (count < 0) throw InputError(std::generic_category().message(errno));
      if (count == 0)
        throw InputError(fmt::format("it is cut short before byte {}", start_ + offset));
      into = into.subspan(static_cast<size_t>(count));
      offset += count;
    }
  }

 private:
  std::filesystem::path path_;
  int64_t start_;
  int64_t size_bytes_;
};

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
  return std::make_shared<FilePart>(path, offset, size_bytes);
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
