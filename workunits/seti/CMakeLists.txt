# The plan stands alone, so that the CUDA worker links it and not FFTW.
chirpgrid_library(chirpgrid_plan OPTIMIZED
  SOURCES plan/*.cc
  PUBLIC chirpgrid_proto
  PRIVATE fmt::fmt)

chirpgrid_library(chirpgrid_search OPTIMIZED
  SOURCES exact/*.cc follow_up/*.cc split/*.cc
  PUBLIC chirpgrid_fft chirpgrid_plan chirpgrid_split chirpgrid_unit_fields
  PRIVATE fmt::fmt Threads::Threads)

chirpgrid_library(chirpgrid_seti_screen OPTIMIZED
  SOURCES screen/*.cc
  PUBLIC chirpgrid_fft
  PRIVATE PkgConfig::HIGHWAY)
chirpgrid_highway_sources(WITH_SSE4 screen/kernels.cc)

chirpgrid_library(chirpgrid_check OPTIMIZED
  SOURCES check/*.cc
  PUBLIC chirpgrid_search chirpgrid_seti_screen
  PRIVATE fmt::fmt)

add_subdirectory(synth)

chirpgrid_library(chirpgrid_seti_analysis
  SOURCES *.cc formats/*.cc signals/*.cc
  PUBLIC chirpgrid_signals chirpgrid_test_units
  PRIVATE chirpgrid_common chirpgrid_recording_splitter)
