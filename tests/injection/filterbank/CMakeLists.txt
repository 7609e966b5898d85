chirpgrid_library(chirpgrid_filterbank_testing OPTIMIZED
  SOURCES dirt.cc files.cc rows.cc scene.cc
  PUBLIC chirpgrid_test_support
  PRIVATE chirpgrid_common fmt::fmt nlohmann_json::nlohmann_json PkgConfig::HDF5 PkgConfig::LZ4)

if(CHIRPGRID_BENCHMARKS)
  add_executable(filterbank_bench bench_main.cc)
  target_link_libraries(filterbank_bench PRIVATE chirpgrid_filterbank_testing CLI11::CLI11 fmt::fmt)
  add_dependencies(filterbank_bench gpuclient gpuclient-probe)
endif()
