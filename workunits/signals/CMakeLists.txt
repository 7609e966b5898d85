find_package(PNG REQUIRED)

# It knows analyses only as ResultReaders that it is given, so they may use it.
chirpgrid_library(chirpgrid_signals
  SOURCES *.cc */*.cc
  PUBLIC chirpgrid_cleaning_proto nlohmann_json::nlohmann_json
  PRIVATE chirpgrid_command_line chirpgrid_fft chirpgrid_split chirpgrid_unit_fields PNG::PNG)
