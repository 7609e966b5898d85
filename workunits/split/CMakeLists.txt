chirpgrid_library(chirpgrid_split OPTIMIZED
  SOURCES *.cc
  PUBLIC chirpgrid_clean chirpgrid_packed_samples
  PRIVATE chirpgrid_common chirpgrid_filters fmt::fmt Threads::Threads)
