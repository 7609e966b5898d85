chirpgrid_library(chirpgrid_local_search
  SOURCES *.cc
  PUBLIC chirpgrid_devices chirpgrid_intake
  PRIVATE chirpgrid_offline chirpgrid_overview chirpgrid_pages absl::cleanup absl::strings
    Threads::Threads)
