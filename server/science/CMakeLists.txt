find_package(PNG REQUIRED)

chirpgrid_library(chirpgrid_science
  SOURCES *.cc merging/*.cc
  PUBLIC chirpgrid_coverage chirpgrid_store chirpgrid_search
  PRIVATE chirpgrid_formats chirpgrid_recordings chirpgrid_split nlohmann_json::nlohmann_json
    PNG::PNG Threads::Threads)
