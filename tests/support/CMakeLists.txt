chirpgrid_library(chirpgrid_test_support
  SOURCES temp_folder.cc test_data.cc test_process.cc
  PUBLIC chirpgrid_common)
target_compile_definitions(chirpgrid_test_support PUBLIC TEST_TIMEOUT_S=${CHIRPGRID_TEST_TIMEOUT_S})

chirpgrid_library(chirpgrid_sah_comparison
  SOURCES sah_comparison.cc
  PRIVATE chirpgrid_formats fmt::fmt)
add_executable(compare_sah_for_tests compare_sah_main.cc)
target_link_libraries(compare_sah_for_tests PRIVATE chirpgrid_common chirpgrid_sah_comparison)
