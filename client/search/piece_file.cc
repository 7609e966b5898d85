#include "client/search/piece_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <span>
#include <string>
#include <system_error>
#include <type_traits>

namespace chirpgrid {
namespace {

static_assert(std::is_trivially_copyable_v<Hit>);

int open_nameless_file(const std::filesystem::path& folder) {
  std::string path = folder / ".pieces-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor >= 0) unlink(path.c_str());
  return descriptor;
}

}  // namespace

PieceFile::PieceFile(const std::filesystem::path& folder)
    : folder_(folder), descriptor_(open_nameless_file(folder)) {
  if (descriptor_.get() < 0) fail(errno);
}

PieceFile::Place PieceFile::append(const Hits& hits) {
  for (auto bytes = std::as_bytes(std::span(hits)); !bytes.empty();) {
    const ssize_t written = write(descriptor_.get(), bytes.data(), bytes.size());
    if (written < 0) fail(errno);
    bytes = bytes.subspan(written);
  }
  const Place place{hits_written_, hits.size()};
  hits_written_ += std::ssize(hits);
  return place;
}

Hits PieceFile::read(Place place) const {
  Hits hits(place.hits);
  const size_t size_bytes = std::span(hits).size_bytes();
  const ssize_t got = pread(descriptor_.get(), hits.data(), size_bytes,
                            place.first_hit * static_cast<off_t>(sizeof(Hit)));
  if (got != static_cast<ssize_t>(size_bytes)) fail(got < 0 ? errno : EIO);
  return hits;
}

void PieceFile::fail(int error) const {
  throw std::system_error(error, std::generic_category(),
                          "cannot use a scratch file in " + folder_.string());
}

}  // namespace chirpgrid
