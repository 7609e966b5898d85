find_package(PNG REQUIRED)

chirpgrid_library(chirpgrid_science
  SOURCES *.cc ../../workunits/signals/*/*.cc ../../workunits/seti/signals/*.cc
  PUBLIC chirpgrid_search_plans chirpgrid_store chirpgrid_search nlohmann_json::nlohmann_json
  PRIVATE chirpgrid_formats chirpgrid_recordings chirpgrid_split PNG::PNG Threads::Threads)
