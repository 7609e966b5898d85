#include "server/web/stats_files.h"

#include <zlib.h>

#include <algorithm>
#include <memory>

#include "common/crypto.h"
#include "common/files.h"
#include "pages/html.h"
#include "server/base/refusal.h"
#include "server/credit/credit.h"
#include "server/store/site/site_export.h"

namespace chirpgrid::server::web {
namespace {

using pages::Html;

constexpr std::string_view kXmlDeclaration = "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n";
constexpr size_t kCpidDigits = 32;

// <things><thing>...</thing></things>, where each of those tags stands alone on its line, since
// some readers go by lines. Until it is finished, the file of that name stays as it was.
class XmlList {
 public:
  XmlList(std::filesystem::path path, std::string_view item)
      : path_(std::move(path)), item_(item), file_(gzopen(draft().c_str(), "wbe3"), gzclose) {
    write(fmt::format("{}<{}s>\n", kXmlDeclaration, item_));
  }

  void add(const Html& fields) {
    write(fmt::format("<{0}>\n{1}</{0}>\n", item_, fields.str()));
    ++count_;
  }

  // Returns the number of items.
  int64_t finish() {
    write(fmt::format("</{}s>\n", item_));
    if (gzclose(file_.release()) != Z_OK) fail();
    std::filesystem::rename(draft(), path_);
    return count_;
  }

 private:
  [[nodiscard]] std::string draft() const { return path_.string() + ".new"; }
  [[noreturn]] void fail() const {
    throw std::system_error(errno, std::generic_category(), "cannot write " + draft());
  }
  void write(const std::string& text) {
    if (gzwrite(file_.get(), text.data(), text.size()) == 0) fail();
  }

  std::filesystem::path path_;
  std::string_view item_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  int64_t count_ = 0;
};

class StatsWriter {
 public:
  StatsWriter(sqlite::Database& db, std::filesystem::path folder, Time now, std::stop_token stop)
      : db_(db),
        folder_(std::move(folder)),
        now_(now),
        stop_(std::move(stop)),
        salt_(store::export_salt(db)) {}

  void write_all() {
    std::filesystem::create_directories(folder_);
    const int64_t users = write_listed("user", store::Board::kAccount);
    const int64_t teams = write_listed("team", store::Board::kTeam);
    const int64_t hosts = write_listed("host", store::Board::kHost);
    write_withdrawn("user", store::Board::kAccount, "cpid");
    write_withdrawn("host", store::Board::kHost, "host_cpid");
    const Html tables(
        "<tables>\n <update_time>{:.0f}</update_time>\n <nusers_total>{}</nusers_total>\n"
        " <nteams_total>{}</nteams_total>\n <nhosts_total>{}</nhosts_total>\n"
        " <total_credit>{:.6f}</total_credit>\n</tables>\n",
        unix_s(now_), users, teams, hosts, in_credits(store::all_credit(db_)));
    write_file_atomically(folder_ / "tables.xml", std::string(kXmlDeclaration) + tables.str());
  }

 private:
  [[nodiscard]] std::string cpid(store::Board board, const store::ExportedSubject& row) const {
    const int kind = static_cast<int>(board);
    return sha256_hex(fmt::format("{} {} {}", salt_, kind, row.id)).substr(0, kCpidDigits);
  }

  [[nodiscard]] Html own_fields(store::Board board, const store::ExportedSubject& row) const {
    if (board == store::Board::kTeam) return Html(" <type>1</type>\n <name>{}</name>\n", row.name);
    if (board == store::Board::kAccount) {
      return Html(" <name>{}</name>\n <cpid>{}</cpid>\n <teamid>{}</teamid>\n", row.name,
                  cpid(board, row), row.parent);
    }
    return Html(
        " <userid>{}</userid>\n <p_model>{}</p_model>\n <os_name>{}</os_name>\n"
        " <ncpus>{}</ncpus>\n <host_cpid>{}</host_cpid>\n",
        row.parent, row.name, row.operating_system, row.cpu_cores, cpid(board, row));
  }

  int64_t write_listed(std::string_view item, store::Board board) {
    XmlList list(folder_ / fmt::format("{}.gz", item), item);
    store::for_each_exported(db_, board, now_, [&](const store::ExportedSubject& row) {
      if (stop_.stop_requested()) throw Refusal(Refusal::Kind::kTryLater, "the server is stopping");
      list.add(Html(
          " <id>{}</id>\n <create_time>{}</create_time>\n <total_credit>{:.6f}</total_credit>\n"
          " <expavg_credit>{:.6f}</expavg_credit>\n <expavg_time>{:.6f}</expavg_time>\n{}",
          row.id, static_cast<int64_t>(unix_s(row.created_at)), in_credits(row.credit),
          row.recent_credit, unix_s(now_), own_fields(board, row)));
    });
    return list.finish();
  }

  void write_withdrawn(std::string_view item, store::Board board, std::string_view cpid_tag) {
    XmlList list(folder_ / fmt::format("{}_deleted.gz", item), item);
    store::for_each_withdrawn(db_, board, [&](const store::ExportedSubject& row) {
      list.add(Html(" <id>{0}</id>\n <{1}>{2}</{1}>\n", row.id, cpid_tag, cpid(board, row)));
    });
    list.finish();
  }

  sqlite::Database& db_;
  std::filesystem::path folder_;
  Time now_;
  std::stop_token stop_;
  std::string salt_;
};

}  // namespace

void StatsFiles::offer(sqlite::Database& db, std::string_view name, Time now, Response& response) {
  const auto start = std::chrono::steady_clock::now();
  response.file = folder_ / name;
  if (edition_.empty() || start - written_at_ > lifetime_ || !exists(response.file)) {
    edition_.clear();
    StatsWriter(db, folder_, now, stop_).write_all();
    edition_ = random_hex(8);
    written_at_ = std::chrono::steady_clock::now();
    lifetime_ = std::clamp<Seconds>(100 * (written_at_ - start), std::chrono::minutes(1),
                                    std::chrono::hours(1));
  }
  response.etag = edition_;
}

}  // namespace chirpgrid::server::web
