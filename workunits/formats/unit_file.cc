#include "workunits/formats/unit_file.h"

#include <string>
#include <system_error>
#include <tuple>

#include "common/crypto.h"
#include "common/files.h"
#include "common/text.h"
#include "workunits/analysis.h"

namespace chirpgrid {
namespace {

// Our file is this line, the SHA-256 of the message in hexadecimal, and the message. A message that
// is cut between two fields would still parse.
constexpr std::string_view kUnitSignature = "Chirpgrid unit\n";
constexpr size_t kDigestDigits = 64;

v1::Unit parse_own_unit(std::string_view content) {
  content.remove_prefix(kUnitSignature.size());
  if (content.size() < kDigestDigits ||
      !content.starts_with(sha256_hex(content.substr(kDigestDigits)))) {
    throw InputError("cut short or damaged: its checksum does not match");
  }
  content.remove_prefix(kDigestDigits);
  v1::Unit unit;
  if (!unit.ParseFromArray(content.data(), static_cast<int>(content.size()))) {
    throw InputError("what follows its checksum is not a unit");
  }
  return unit;
}

v1::Unit import_unit(std::string_view content) {
  for (const Analysis* analysis : all_analyses()) {
    if (std::optional<v1::Unit> unit = analysis->import_unit(content)) return *std::move(unit);
  }
  throw InputError("it is not a work unit");
}

// Opening a named pipe waits for a writer, who may never come. A shell's pipe, such as /dev/stdin,
// has its writer already, and has no path of its own.
bool is_named_pipe(const std::filesystem::path& path) {
  std::error_code no_path;
  return std::filesystem::is_fifo(std::filesystem::canonical(path, no_path), no_path);
}

}  // namespace

v1::Unit parse_unit_file(std::string_view content) {
  if (content.empty()) throw InputError("the file is empty");
  v1::Unit unit =
      content.starts_with(kUnitSignature) ? parse_own_unit(content) : import_unit(content);
  const Analysis& analysis = analysis_of(unit);
  std::ignore = analysis.cost(unit);  // It holds the settings to their limits.
  analysis.check_samples(unit);
  return unit;
}

v1::Unit read_unit_file(const std::filesystem::path& path) {
  try {
    if (is_named_pipe(path)) throw InputError("a unit must be a plain file, not a named pipe");
    v1::Unit unit = parse_unit_file(read_file(path, kMaxUnitFileBytes));
    if (unit.name().empty()) unit.set_name(printable(path.stem().string()));
    return unit;
  } catch (const std::system_error& error) {
    throw InputError(printable(error.what()));
  } catch (const InputError& error) {
    throw InputError(printable(path.string() + ": " + error.what()));
  }
}

void write_unit_file(const std::filesystem::path& path, const v1::Unit& unit) {
  const std::string message = unit.SerializeAsString();
  write_file_atomically(path, std::string(kUnitSignature) + sha256_hex(message) + message);
}

}  // namespace chirpgrid
