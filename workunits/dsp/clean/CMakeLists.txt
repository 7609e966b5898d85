chirpgrid_library(chirpgrid_clean OPTIMIZED
  SOURCES *.cc sources/*.cc tracks/*.cc
  PUBLIC chirpgrid_cleaning_proto
  PRIVATE chirpgrid_fft)
