cmake_minimum_required(VERSION 3.25)
project(Chirpgrid VERSION 0.1.0 LANGUAGES C CXX)

option(CHIRPGRID_CUDA "Build the CUDA worker if a CUDA compiler is found" ON)
set(CHIRPGRID_CUDA_ARCHITECTURES native CACHE STRING
  "The cards to build for: native (this machine's), all, or compute capabilities such as 86")
option(CHIRPGRID_BOINC "Build the BOINC application, which needs libboinc-app-dev" OFF)
option(CHIRPGRID_JOINED_LIBRARIES "Compile groups of libraries as one, in a unity build" OFF)
option(CHIRPGRID_PRECOMPILED_HEADERS "Precompile the libraries' headers" OFF)
option(CHIRPGRID_TESTS "Build the tests" ON)
option(CHIRPGRID_WERROR "Treat compiler warnings as errors" OFF)
set(CHIRPGRID_TEST_TIMEOUT_S 600 CACHE STRING "After this long, a test is taken to hang")

# The list of analyses. Each has proto/chirpgrid/v1/NAME.proto, workunits/NAME/ and gpu/NAME/.
set(CHIRPGRID_ANALYSES seti tones)

include(cmake/Analyses.cmake)
include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Highway.cmake)
include(cmake/Targets.cmake)

add_subdirectory(common)
add_subdirectory(proto)
add_subdirectory(workunits)
add_subdirectory(pages)
add_subdirectory(gpu)
add_subdirectory(server)
add_subdirectory(client)
add_subdirectory(demo)
add_subdirectory(deploy)

# All but the tests.
add_custom_target(chirpgrid_programs)
add_dependencies(chirpgrid_programs chirpgrid-planted gpuclient gpuclient-probe gpuserver)
foreach(optional chirpgrid-boinc gpuclient-cuda gpuclient-opencl)
  if(TARGET ${optional})
    add_dependencies(chirpgrid_programs ${optional})
  endif()
endforeach()

if(CHIRPGRID_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(CHIRPGRID_JOINED_LIBRARIES AND CMAKE_UNITY_BUILD)
  include(cmake/JoinedLibraries.cmake)
endif()
if(CHIRPGRID_PRECOMPILED_HEADERS)
  include(cmake/PrecompiledHeaders.cmake)
endif()
