chirpgrid_library(chirpgrid_offline
  SOURCES *.cc
  PUBLIC chirpgrid_command_line chirpgrid_devices
  PRIVATE chirpgrid_formats chirpgrid_intake)
