chirpgrid_library(chirpgrid_synth
  SOURCES made_up_unit.cc
  PUBLIC chirpgrid_plan chirpgrid_unit_fields)

chirpgrid_library(chirpgrid_test_units OPTIMIZED
  SOURCES test_signal.cc test_unit.cc
  PUBLIC chirpgrid_check chirpgrid_synth)
