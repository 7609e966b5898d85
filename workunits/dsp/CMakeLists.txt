chirpgrid_library(chirpgrid_fft OPTIMIZED
  SOURCES *.cc
  PRIVATE fmt::fmt PkgConfig::FFTW PkgConfig::FFTW_FLOAT PkgConfig::HIGHWAY Threads::Threads)
chirpgrid_highway_sources(dechirp.cc fft_split.cc)

chirpgrid_library(chirpgrid_filters OPTIMIZED
  SOURCES filters/*.cc
  PUBLIC chirpgrid_fft
  PRIVATE PkgConfig::HIGHWAY)
chirpgrid_highway_sources(filters/kernels.cc filters/transforms.cc)
# Its vectors pass only between inlined functions, so no calling convention matters.
set_property(SOURCE filters/transforms.cc APPEND PROPERTY COMPILE_OPTIONS -Wno-psabi)

add_subdirectory(clean)
