chirpgrid_library(chirpgrid_offline
  SOURCES *.cc
  PUBLIC chirpgrid_devices
  PRIVATE chirpgrid_command_line chirpgrid_formats nlohmann_json::nlohmann_json)
