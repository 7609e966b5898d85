# The plan stands alone, so that the CUDA worker links it and not FFTW.
chirpgrid_library(chirpgrid_tones_plan OPTIMIZED
  SOURCES settings.cc plan/*.cc
  PUBLIC chirpgrid_proto
  PRIVATE fmt::fmt)

chirpgrid_library(chirpgrid_tones_search OPTIMIZED
  SOURCES check/*.cc exact/*.cc screen/*.cc synth/*.cc voltages/*.cc
  PUBLIC chirpgrid_fft chirpgrid_split chirpgrid_tones_plan
  PRIVATE chirpgrid_common fmt::fmt PkgConfig::HIGHWAY)
# A usual unit has eight rows, which fill no wider vector. They pass only between inlined functions,
# so no calling convention matters.
chirpgrid_highway_sources(WITHOUT_AVX512 screen/voltage_plane.cc)
set_property(SOURCE screen/voltage_plane.cc APPEND PROPERTY COMPILE_OPTIONS -Wno-psabi)

add_subdirectory(filterbank)

chirpgrid_library(chirpgrid_tones_analysis
  SOURCES result_reader.cc splitter.cc tone_unit.cc tones_analysis.cc pictures/*.cc
  PUBLIC chirpgrid_signals chirpgrid_tones_filterbank chirpgrid_tones_search
  PRIVATE chirpgrid_common)
