chirpgrid_library(chirpgrid_intake
  SOURCES *.cc
  PUBLIC chirpgrid_command_line chirpgrid_formats chirpgrid_recordings chirpgrid_signals
    chirpgrid_split)
