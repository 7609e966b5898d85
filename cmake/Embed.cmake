# usage: cmake -DOUTPUT=FILE -DINPUTS=FILE;... -P Embed.cmake
# Writes a C++ initialiser for each input: {"name", {"hash", {"bytes", size}}},

set(entries "")
foreach(input ${INPUTS})
  cmake_path(GET input FILENAME name)
  file(SIZE ${input} size)
  file(SHA256 ${input} hash)
  string(SUBSTRING ${hash} 0 12 hash)
  file(READ ${input} digits HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${digits}")
  string(APPEND entries "{\"${name}\", {\"${hash}\", {\"${bytes}\", ${size}}}},  // NOLINT\n")
endforeach()
file(WRITE ${OUTPUT} "${entries}")
