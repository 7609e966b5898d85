chirpgrid_library(chirpgrid_split OPTIMIZED
  SOURCES *.cc ../seti/split/*.cc
  PUBLIC chirpgrid_clean chirpgrid_plan
  PRIVATE chirpgrid_common chirpgrid_filters chirpgrid_search fmt::fmt Threads::Threads)
