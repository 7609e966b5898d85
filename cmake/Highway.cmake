# Highway compiles a file once for each instruction set, by having it include itself, and chooses
# among the versions at run time. This leaves the baseline, SSE4, AVX2, AVX-512 and NEON.
set(CHIRPGRID_HIGHWAY_DISABLED
  "HWY_SSSE3|(HWY_AVX3-1)|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV")

# A build for this machine's cards alone leaves out what its processor would never choose. A copy
# still runs on any other.
if(CHIRPGRID_CUDA_ARCHITECTURES STREQUAL "native" AND NOT CMAKE_CROSSCOMPILING)
  file(STRINGS /proc/cpuinfo processor_flags REGEX "^flags.* avx2" LIMIT_COUNT 1)
  if(processor_flags MATCHES " avx512f")
    string(APPEND CHIRPGRID_HIGHWAY_DISABLED "|HWY_SSE4")
  elseif(processor_flags)
    string(APPEND CHIRPGRID_HIGHWAY_DISABLED "|HWY_SSE4|HWY_AVX3")
  endif()
endif()

# chirpgrid_highway_sources([WITH_SSE4] [WITHOUT_AVX512] FILE...)
function(chirpgrid_highway_sources)
  cmake_parse_arguments(ARG "WITH_SSE4;WITHOUT_AVX512" "" "" ${ARGN})
  if(ARG_WITHOUT_AVX512)
    string(APPEND CHIRPGRID_HIGHWAY_DISABLED "|HWY_AVX3")
  endif()
  if(NOT ARG_WITH_SSE4)
    string(APPEND CHIRPGRID_HIGHWAY_DISABLED "|HWY_SSE4")
  endif()
  set_source_files_properties(${ARG_UNPARSED_ARGUMENTS} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(${CHIRPGRID_HIGHWAY_DISABLED})")
  # Highway builds NEON code with this extension on, and GCC will not inline its vectors'
  # constructors into std::array's otherwise. No such instruction is used.
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
    set_property(SOURCE ${ARG_UNPARSED_ARGUMENTS} PROPERTY COMPILE_OPTIONS -march=armv8-a+crypto)
  endif()
endfunction()
