chirpgrid_library(chirpgrid_cpu OPTIMIZED
  SOURCES *.cc ../../cpu/*.cc
  PUBLIC chirpgrid_search
  PRIVATE chirpgrid_spectrum_means PkgConfig::HIGHWAY Threads::Threads)
chirpgrid_highway_sources(WITH_SSE4 kernels.cc)
