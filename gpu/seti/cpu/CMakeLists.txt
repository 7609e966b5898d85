chirpgrid_library(chirpgrid_cpu OPTIMIZED
  SOURCES *.cc ../../cpu/*.cc
  PUBLIC chirpgrid_search
  PRIVATE chirpgrid_spectrum_means PkgConfig::HIGHWAY Threads::Threads)
# This file includes itself, so it cannot be joined with others.
set_source_files_properties(kernels.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# These leave the baseline, SSE4, AVX2, AVX-512 and NEON.
target_compile_definitions(chirpgrid_cpu PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|(HWY_AVX3-1)|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
# Highway builds NEON code with this extension on, and GCC will not inline its vectors' constructors
# into std::array's otherwise. No such instruction is used.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set_source_files_properties(kernels.cc PROPERTIES COMPILE_OPTIONS -march=armv8-a+crypto)
endif()
