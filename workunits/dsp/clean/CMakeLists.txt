chirpgrid_library(chirpgrid_clean OPTIMIZED
  SOURCES *.cc tracks/*.cc
  PUBLIC chirpgrid_cleaning_proto
  PRIVATE chirpgrid_fft)
