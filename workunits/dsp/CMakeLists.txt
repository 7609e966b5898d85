chirpgrid_library(chirpgrid_fft OPTIMIZED
  SOURCES *.cc
  PRIVATE fmt::fmt PkgConfig::FFTW PkgConfig::FFTW_FLOAT PkgConfig::HIGHWAY Threads::Threads)
# It includes itself, once for each instruction set that is left.
set_source_files_properties(fft_split.cc PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_DEFINITIONS
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")

chirpgrid_library(chirpgrid_filters OPTIMIZED
  SOURCES filters/*.cc
  PUBLIC chirpgrid_fft
  PRIVATE PkgConfig::HIGHWAY)
set_source_files_properties(filters/kernels.cc filters/transforms.cc
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Its vectors pass only between inlined functions, so no calling convention matters.
set_property(SOURCE filters/transforms.cc APPEND PROPERTY COMPILE_OPTIONS -Wno-psabi)
# As for the CPU engine's kernels.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set_property(SOURCE filters/kernels.cc filters/transforms.cc APPEND PROPERTY
    COMPILE_OPTIONS -march=armv8-a+crypto)
endif()

add_subdirectory(clean)
