# Languages, warnings and where the programs land.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${CHIRPGRID_WERROR})

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Most code only moves messages, and compiles much sooner at -O1. Number crunching opts in to more:
# see OPTIMIZED in Targets.cmake.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
set(CHIRPGRID_OPTIMIZED_OPTIONS -O3 -fno-math-errno -fcx-limited-range)

# Looking for warnings takes time, so the quickest clean build does it only if they are errors.
if(CHIRPGRID_WERROR OR NOT CHIRPGRID_JOINED_LIBRARIES)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow>")
endif()
# On arm64, GCC would note at each std::pair<double, double> how version 9 passed it.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-psabi>)
endif()
# GCC would first collect its garbage as soon as it has loaded the precompiled headers.
if(CHIRPGRID_PRECOMPILED_HEADERS)
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=400000>)
endif()

# Refuses an nvcc that is too old for C++20, or that does not accept this machine's C++ compiler.
function(chirpgrid_check_nvcc usable nvcc)
  set(source ${PROJECT_BINARY_DIR}/CMakeFiles/empty.cu)
  file(WRITE ${source} "")
  if(CMAKE_CUDA_HOST_COMPILER)
    set(host_flags -ccbin ${CMAKE_CUDA_HOST_COMPILER})
  endif()
  execute_process(COMMAND ${nvcc} ${host_flags} -std=c++20 -c ${source} -o ${source}.o
    RESULT_VARIABLE failed ERROR_VARIABLE complaint)
  if(failed)
    message(WARNING "Passing over ${nvcc}: Chirpgrid needs CUDA 12 or later. It says:\n${complaint}")
    set(${usable} FALSE PARENT_SCOPE)
  endif()
endfunction()

include(${CMAKE_CURRENT_LIST_DIR}/CudaArchitectures.cmake)
set(CHIRPGRID_CARDS ${CHIRPGRID_CUDA_ARCHITECTURES})
if(CHIRPGRID_CUDA AND "native" IN_LIST CHIRPGRID_CARDS)
  # Cards that were here before are kept, or a worker would go stale on a node without its card.
  chirpgrid_find_cards(present)
  list(APPEND present ${CHIRPGRID_CARDS_SEEN})
  list(REMOVE_DUPLICATES present)
  set(CHIRPGRID_CARDS_SEEN "${present}" CACHE INTERNAL "")
  list(REMOVE_ITEM CHIRPGRID_CARDS native)
  list(APPEND CHIRPGRID_CARDS ${present})
endif()
if(CHIRPGRID_CUDA AND NOT CHIRPGRID_CARDS)
  message(STATUS "There is no NVIDIA card. To build for other machines' cards, "
    "set CHIRPGRID_CUDA_ARCHITECTURES to all")
  set(CHIRPGRID_CUDA OFF)
endif()

if(CHIRPGRID_CUDA AND DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER $ENV{CUDACXX} CACHE FILEPATH "CUDA compiler")
elseif(CHIRPGRID_CUDA)
  # NVIDIA's installer does not put nvcc on the PATH.
  find_program(CMAKE_CUDA_COMPILER nvcc PATHS /usr/local/cuda/bin /opt/cuda/bin
    VALIDATOR chirpgrid_check_nvcc)
endif()
if(CHIRPGRID_CUDA AND CMAKE_CUDA_COMPILER)
  set(CHIRPGRID_HAS_CUDA ON)
  # Enough to identify the compiler. gpu/cuda chooses the architectures that are built.
  set(CMAKE_CUDA_ARCHITECTURES 75)
  enable_language(CUDA)
  # CMake 3.25.1, which Debian 12 has, does not know that nvcc takes this flag.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
else()
  set(CHIRPGRID_HAS_CUDA OFF)
  message(STATUS "Building without CUDA: gpuclient will search through OpenCL or on the CPU")
endif()
