#include "workunits/recordings/archive_members.h"

#include <absl/cleanup/cleanup.h>
#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <clocale>

#include "workunits/input_error.h"

namespace chirpgrid::recordings {
namespace {

constexpr int64_t kMaxMembers = 100'000;
constexpr int64_t kArchivePieceBytes = 1 << 16;

// A place in an archive, which moves forwards cheaply.
class ArchiveCursor {
 public:
  explicit ArchiveCursor(std::filesystem::path path) : path_(std::move(path)) { rewind(); }

  // Null at the end.
  archive_entry* next_member() {
    // libarchive drops the names that the locale cannot spell.
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const absl::Cleanup restore = [before = uselocale(utf8)] { uselocale(before); };
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    ++member_;
    offset_ = 0;
    if (status == ARCHIVE_EOF) return nullptr;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) fail();
    return entry;
  }

  [[nodiscard]] int64_t member() const { return member_; }
  [[nodiscard]] int64_t file_offset() const { return archive_filter_bytes(archive_.get(), 0); }
  [[nodiscard]] bool is_plain_tar() const {
    return archive_filter_code(archive_.get(), 0) == ARCHIVE_FILTER_NONE &&
           (archive_format(archive_.get()) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
  }

  void read(int64_t member, int64_t offset, std::span<char> into) {
    if (member < member_ || (member == member_ && offset < offset_)) rewind();
    while (member_ < member) {
      if (next_member() == nullptr) throw InputError("the archive changed while it was read");
    }
    for (std::string passed; offset_ < offset;) {
      passed.resize(static_cast<size_t>(std::min(offset - offset_, kArchivePieceBytes)));
      fill(passed);
    }
    fill(into);
  }

 private:
  void rewind() {
    archive_.reset(archive_read_new());
    archive_read_support_format_tar(archive_.get());
    archive_read_support_format_zip_seekable(archive_.get());
    archive_read_support_filter_gzip(archive_.get());
    archive_read_support_filter_xz(archive_.get());
    member_ = -1;
    if (archive_read_open_filename(archive_.get(), path_.c_str(), kArchivePieceBytes) !=
        ARCHIVE_OK) {
      fail();
    }
  }

  void fill(std::span<char> into) {
    while (!into.empty()) {
      const la_ssize_t count = archive_read_data(archive_.get(), into.data(), into.size());
      if (count <= 0) fail();
      into = into.subspan(static_cast<size_t>(count));
      offset_ += count;
    }
  }

  [[noreturn]] void fail() {
    const char* cause = archive_error_string(archive_.get());
    member_ = kMaxMembers + 1;  // The next read starts afresh.
    throw InputError(fmt::format("the archive is damaged or cut short ({})",
                                 cause != nullptr ? cause : "a member ends early"));
  }

  std::filesystem::path path_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{nullptr, archive_read_free};
  int64_t member_ = -1;
  int64_t offset_ = 0;
};

class PackedMember : public Bytes {
 public:
  PackedMember(std::shared_ptr<ArchiveCursor> cursor, int64_t size_bytes)
      : cursor_(std::move(cursor)), member_(cursor_->member()), size_bytes_(size_bytes) {}

  [[nodiscard]] int64_t size() const override { return size_bytes_; }
  void read(int64_t offset, std::span<char> into) override { cursor_->read(member_, offset, into); }

 private:
  std::shared_ptr<ArchiveCursor> cursor_;
  int64_t member_;
  int64_t size_bytes_;
};

}  // namespace

std::vector<ArchiveMember> archive_members(const std::filesystem::path& path) {
  const auto cursor = std::make_shared<ArchiveCursor>(path);
  std::vector<ArchiveMember> members;
  while (archive_entry* entry = cursor->next_member()) {
    if (cursor->member() == kMaxMembers) {
      throw InputError(fmt::format("the archive has over {} members", kMaxMembers));
    }
    const char* name = archive_entry_pathname(entry);
    const int64_t size_bytes = archive_entry_size(entry);
    if (name == nullptr || archive_entry_filetype(entry) != AE_IFREG || size_bytes < 0) continue;
    const bool lies_whole = cursor->is_plain_tar() && archive_entry_sparse_count(entry) == 0;
    members.push_back({std::filesystem::path(name).lexically_normal(),
                       lies_whole ? part_of_file(path, cursor->file_offset(), size_bytes)
                                  : std::make_shared<PackedMember>(cursor, size_bytes)});
  }
  return members;
}

}  // namespace chirpgrid::recordings
