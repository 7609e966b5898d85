chirpgrid_library(chirpgrid_cpu OPTIMIZED
  SOURCES *.cc
  PUBLIC chirpgrid_search chirpgrid_seti_screen chirpgrid_thread_pool
  PRIVATE chirpgrid_common chirpgrid_spectrum_means PkgConfig::HIGHWAY Threads::Threads)
chirpgrid_highway_sources(WITH_SSE4 kernels.cc)
