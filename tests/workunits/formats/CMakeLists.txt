chirpgrid_test(formats_test
  SOURCES result_file_test.cc sah_comparison_test.cc unit_file_test.cc
  LIBRARIES chirpgrid_formats chirpgrid_sah_comparison)
