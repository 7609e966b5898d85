find_package(PNG REQUIRED)
pkg_check_modules(ERFA REQUIRED IMPORTED_TARGET GLOBAL erfa)

# It knows analyses only as ResultReaders that it is given, so they may use it.
chirpgrid_library(chirpgrid_signals
  SOURCES *.cc */*.cc
  PUBLIC chirpgrid_cleaning_proto nlohmann_json::nlohmann_json
  PRIVATE chirpgrid_command_line chirpgrid_fft chirpgrid_recordings chirpgrid_split
    chirpgrid_unit_fields PkgConfig::ERFA PNG::PNG)
