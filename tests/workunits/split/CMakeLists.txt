chirpgrid_library(chirpgrid_split_testing OPTIMIZED
  SOURCES made_up_stream.cc split_units.cc
  PUBLIC chirpgrid_split chirpgrid_search chirpgrid_test_support)

chirpgrid_test(split_test
  SOURCES block_filter_test.cc filter_bank_test.cc follow_up_test.cc layout_test.cc science_test.cc
    split_test.cc
  LIBRARIES chirpgrid_interference_testing chirpgrid_cpu chirpgrid_seti_searchers PkgConfig::HIGHWAY)

if(CHIRPGRID_BENCHMARKS)
  add_executable(split_speed_bench speed_bench.cc)
  target_compile_options(split_speed_bench PRIVATE -O3)
  target_link_libraries(split_speed_bench PRIVATE chirpgrid_split_testing fmt::fmt PkgConfig::FFTW_FLOAT)
endif()
