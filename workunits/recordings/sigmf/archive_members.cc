#include <absl/cleanup/cleanup.h>
#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <utility>

#include "workunits/input_error.h"
#include "workunits/recordings/bytes.h"

namespace chirpgrid::recordings {
namespace {

constexpr int64_t kMaxMembers = 100'000;
// xz reaches about 7,000 on zeros. Holes in a sparse member have no limit, and take time to read.
constexpr int64_t kMaxCompressionRatio = 10'000;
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
  [[nodiscard]] std::pair<int64_t, int64_t> place() const { return {member_, offset_}; }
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

// Adding a recording goes through its samples several times, and a decoder can only go back by
// starting the archive again. So a small member is kept in memory while it is in use. For large
// ones each pass has a cursor of its own, which waits at the end of one member for the next.
class ArchiveDecoder {
 public:
  explicit ArchiveDecoder(std::filesystem::path path) : path_(std::move(path)) {}

  void read(int64_t member, int64_t size_bytes, int64_t offset, std::span<char> into) {
    if (into.empty()) return;
    if (size_bytes > kMaxKeptBytes) return cursor_for(member, offset).read(member, offset, into);
    if (member != kept_member_) {
      kept_member_ = -1;
      kept_.resize(static_cast<size_t>(size_bytes));
      cursor_for(member, 0).read(member, 0, kept_);
      kept_member_ = member;
    }
    if (kept_.copy(into.data(), into.size(), static_cast<size_t>(std::min(offset, size_bytes))) <
        into.size())
      throw InputError("the archive is damaged or cut short (a member ends early)");
  }

 private:
  static constexpr int64_t kMaxKeptBytes = 32 << 20;
  static constexpr size_t kMaxCursors = 12;  // Each takes 9 MiB for xz at its usual level.

  // Takes the nearest cursor before the place. Failing that, it opens a new one, or reuses the one
  // that is furthest past it.
  ArchiveCursor& cursor_for(int64_t member, int64_t offset) {
    std::ranges::sort(cursors_, {}, &ArchiveCursor::place);
    const auto past =
        std::ranges::upper_bound(cursors_, std::pair(member, offset), {}, &ArchiveCursor::place);
    if (past != cursors_.begin()) return *std::prev(past);
    return cursors_.size() < kMaxCursors ? cursors_.emplace_back(path_) : cursors_.back();
  }

  std::filesystem::path path_;
  std::vector<ArchiveCursor> cursors_;
  int64_t kept_member_ = -1;
  std::string kept_;
};

class PackedMember : public Bytes {
 public:
  PackedMember(std::shared_ptr<ArchiveDecoder> decoder, int64_t member, int64_t size_bytes)
      : decoder_(std::move(decoder)), member_(member), size_bytes_(size_bytes) {}

  [[nodiscard]] int64_t size() const override { return size_bytes_; }
  void read(int64_t offset, std::span<char> into) override {
    decoder_->read(member_, size_bytes_, offset, into);
  }

 private:
  std::shared_ptr<ArchiveDecoder> decoder_;
  int64_t member_;
  int64_t size_bytes_;
};

}  // namespace

std::vector<ArchiveMember> archive_members(const std::filesystem::path& path) {
  ArchiveCursor cursor(path);
  const auto decoder = std::make_shared<ArchiveDecoder>(path);
  const int64_t archive_bytes = file_bytes(path)->size();
  std::vector<ArchiveMember> members;
  while (archive_entry* entry = cursor.next_member()) {
    if (cursor.member() == kMaxMembers) {
      throw InputError(fmt::format("the archive has over {} members", kMaxMembers));
    }
    const char* name = archive_entry_pathname(entry);
    const int64_t size_bytes = archive_entry_size(entry);
    if (name == nullptr || archive_entry_filetype(entry) != AE_IFREG || size_bytes < 0) continue;
    if (size_bytes / kMaxCompressionRatio > archive_bytes) {
      throw InputError(fmt::format(
          "an archive of {} bytes cannot hold a member of {}: it is damaged, or all but empty",
          archive_bytes, size_bytes));
    }
    const bool lies_whole = cursor.is_plain_tar() && archive_entry_sparse_count(entry) == 0;
    members.push_back({std::filesystem::path(name).lexically_normal(),
                       lies_whole
                           ? part_of_file(path, cursor.file_offset(), size_bytes)
                           : std::make_shared<PackedMember>(decoder, cursor.member(), size_bytes)});
  }
  return members;
}

}  // namespace chirpgrid::recordings
