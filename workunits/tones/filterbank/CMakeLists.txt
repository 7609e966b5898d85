chirpgrid_library(chirpgrid_tones_filterbank OPTIMIZED
  SOURCES *.cc noise/*.cc strong/*.cc
  PUBLIC chirpgrid_split chirpgrid_tones_plan
  PRIVATE chirpgrid_common fmt::fmt Threads::Threads)
