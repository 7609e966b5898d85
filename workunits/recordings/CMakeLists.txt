find_package(absl REQUIRED)
find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)
# Not through pkg-config, whose flags for it set an old C++ standard.
find_library(RE2_LIBRARY re2 REQUIRED)

chirpgrid_library(chirpgrid_recordings
  SOURCES *.cc */*.cc
  PRIVATE chirpgrid_common absl::cleanup absl::strings absl::time LibArchive::LibArchive
    nlohmann_json::nlohmann_json OpenSSL::Crypto ZLIB::ZLIB ${RE2_LIBRARY})
set_source_files_properties(sample_type.cc stream_reader.cc PROPERTIES
  COMPILE_OPTIONS -O3 SKIP_UNITY_BUILD_INCLUSION ON)
