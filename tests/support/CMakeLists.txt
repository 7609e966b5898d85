chirpgrid_library(chirpgrid_test_support
  SOURCES temp_folder.cc test_data.cc test_process.cc
  PUBLIC chirpgrid_common)
target_compile_definitions(chirpgrid_test_support PUBLIC TEST_TIMEOUT_S=${CHIRPGRID_TEST_TIMEOUT_S})
