chirpgrid_library(chirpgrid_scheduler
  SOURCES *.cc
  PUBLIC chirpgrid_accounts chirpgrid_analyses)
