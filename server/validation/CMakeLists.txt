chirpgrid_library(chirpgrid_validation
  SOURCES *.cc
  PUBLIC chirpgrid_scheduler
  PRIVATE Threads::Threads)
