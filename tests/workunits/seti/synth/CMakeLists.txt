chirpgrid_test(synth_test
  SOURCES made_up_unit_test.cc test_unit_test.cc
  LIBRARIES chirpgrid_formats chirpgrid_search chirpgrid_split chirpgrid_synth chirpgrid_test_units)
