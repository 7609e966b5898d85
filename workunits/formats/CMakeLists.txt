chirpgrid_library(chirpgrid_formats
  SOURCES *.cc ../seti/formats/*.cc
  PUBLIC chirpgrid_proto
  PRIVATE chirpgrid_common chirpgrid_search nlohmann_json::nlohmann_json)
