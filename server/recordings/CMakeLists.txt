# Apart, since the exports and the site also say what a search was asked for.
chirpgrid_library(chirpgrid_search_plans
  SOURCES ../../workunits/intake/search_plan.cc ../../workunits/intake/stored_json.cc
  PUBLIC chirpgrid_recordings chirpgrid_split
  PRIVATE nlohmann_json::nlohmann_json)

chirpgrid_library(chirpgrid_server_recordings
  SOURCES correction.cc identity.cc queue_search.cc retire.cc unit_batch.cc
  PUBLIC chirpgrid_search_plans chirpgrid_server
  PRIVATE Threads::Threads)
