chirpgrid_library(chirpgrid_overview OPTIMIZED
  SOURCES *.cc
  PUBLIC chirpgrid_overview_proto chirpgrid_recordings chirpgrid_signals
  PRIVATE chirpgrid_fft Threads::Threads)
