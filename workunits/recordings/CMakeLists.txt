find_package(LibArchive REQUIRED)

chirpgrid_library(chirpgrid_recordings
  SOURCES *.cc */*.cc
  PUBLIC chirpgrid_common
  PRIVATE absl::cleanup absl::strings absl::time LibArchive::LibArchive
    nlohmann_json::nlohmann_json OpenSSL::Crypto ZLIB::ZLIB ${RE2_LIBRARY})
set_source_files_properties(sample_type.cc stream_reader.cc PROPERTIES
  COMPILE_OPTIONS -O3 SKIP_UNITY_BUILD_INCLUSION ON)
