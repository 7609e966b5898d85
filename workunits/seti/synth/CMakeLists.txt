chirpgrid_library(chirpgrid_synth
  SOURCES made_up_settings.cc made_up_unit.cc planted_signal.cc quantize.cc
  PUBLIC chirpgrid_proto chirpgrid_plan)

chirpgrid_library(chirpgrid_test_units OPTIMIZED
  SOURCES dithered_samples.cc test_signal.cc test_unit.cc
  PUBLIC chirpgrid_check chirpgrid_synth)
