find_package(LibArchive REQUIRED)
pkg_search_module(HDF5 REQUIRED IMPORTED_TARGET GLOBAL hdf5-serial hdf5)
pkg_check_modules(LZ4 REQUIRED IMPORTED_TARGET GLOBAL liblz4)

chirpgrid_library(chirpgrid_recordings
  SOURCES *.cc */*.cc
  PUBLIC chirpgrid_common
  PRIVATE absl::cleanup absl::strings absl::time LibArchive::LibArchive
    nlohmann_json::nlohmann_json OpenSSL::Crypto PkgConfig::HDF5 PkgConfig::LZ4
    ZLIB::ZLIB ${RE2_LIBRARY})
set_source_files_properties(sample_type.cc stream_reader.cc
  filterbank/bit_planes.cc filterbank/stored_powers.cc vdif/vdif_decoder.cc
  PROPERTIES COMPILE_OPTIONS -O3 SKIP_UNITY_BUILD_INCLUSION ON)
