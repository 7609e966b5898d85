chirpgrid_library(chirpgrid_server_signals
  SOURCES *.cc
  PUBLIC chirpgrid_intake chirpgrid_store
  PRIVATE Threads::Threads)
