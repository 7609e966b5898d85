chirpgrid_test(filterbank_test
  SOURCES noise_test.cc pictures_test.cc search_test.cc
  LIBRARIES chirpgrid_filterbank_testing chirpgrid_tones_analysis fmt::fmt)
add_dependencies(filterbank_test chirpgrid_programs)
set_target_properties(filterbank_test PROPERTIES UNITY_BUILD ON)
