# usage: cmake -DOUTPUT=FILE -DINPUTS=FILE;... [-DROOT=FOLDER] -P Embed.cmake
# Writes a C++ initialiser for each input: {"name", {"hash", {"bytes", size}}},
# With ROOT, the name is the path from there.

set(entries "")
foreach(input ${INPUTS})
  cmake_path(GET input FILENAME name)
  if(ROOT)
    cmake_path(RELATIVE_PATH input BASE_DIRECTORY ${ROOT} OUTPUT_VARIABLE name)
  endif()
  file(SIZE ${input} size)
  file(SHA256 ${input} hash)
  string(SUBSTRING ${hash} 0 12 hash)
  file(READ ${input} digits HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${digits}")
  string(APPEND entries "{\"${name}\", {\"${hash}\", {\"${bytes}\", ${size}}}},  // NOLINT\n")
endforeach()
file(WRITE ${OUTPUT} "${entries}")
