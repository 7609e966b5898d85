chirpgrid_library(chirpgrid_coverage
  SOURCES *.cc
  PUBLIC chirpgrid_search_plans chirpgrid_store nlohmann_json::nlohmann_json
  PRIVATE chirpgrid_search)
