chirpgrid_library(chirpgrid_server_recordings
  SOURCES *.cc
  PUBLIC chirpgrid_cutouts chirpgrid_server
  PRIVATE chirpgrid_overview Threads::Threads)
