find_package(CUDAToolkit 12.0 REQUIRED)

# Machine code runs on later cards of its own major version, so 86 serves 89 too.
set(known_architectures 75 80 86 90)
# CUDA 13 has dropped these, and 12.0 cannot yet emulate half precision for the oldest.
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.4 AND CUDAToolkit_VERSION VERSION_LESS 13)
  list(PREPEND known_architectures 50 60 70)
endif()
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  list(APPEND known_architectures 100 120)
endif()
set(CHIRPGRID_CUDA_ARCHITECTURES "${known_architectures}" CACHE STRING
  "Compute capabilities to build machine code for, rising")

# Making PTX is most of the build's time, so one PTX serves each family: the cards before Volta,
# those before Ampere, and the rest. The last also goes in, for cards to come.
foreach(architecture ${CHIRPGRID_CUDA_ARCHITECTURES})
  if(architecture LESS 70)
    set(ptx 50)
  elseif(architecture GREATER_EQUAL 80)
    set(ptx 80)
  elseif(NOT ptx EQUAL 70)
    set(ptx ${architecture})
  endif()
  list(APPEND code_flags -gencode=arch=compute_${ptx},code=sm_${architecture})
endforeach()
list(APPEND code_flags -gencode=arch=compute_${ptx},code=compute_${ptx})

foreach(analysis ${CHIRPGRID_ANALYSES})
  if(IS_DIRECTORY ${PROJECT_SOURCE_DIR}/gpu/${analysis}/cuda)
    list(APPEND cuda_analyses ${analysis})
    list(APPEND kernel_sources ../${analysis}/cuda/*.cu)
    list(APPEND host_sources ../${analysis}/cuda/*.cc)
    list(APPEND host_libraries chirpgrid_${analysis}_worker)
  endif()
endforeach()
chirpgrid_list_source(list_source cuda ${cuda_analyses})

chirpgrid_library(chirpgrid_cuda_kernels
  SOURCES ${kernel_sources}
  PUBLIC CUDA::cudart_static)
set_target_properties(chirpgrid_cuda_kernels PROPERTIES CUDA_ARCHITECTURES OFF UNITY_BUILD OFF)
target_compile_options(chirpgrid_cuda_kernels PRIVATE
  ${code_flags} -Wno-deprecated-gpu-targets -Xfatbin=-compress-all -Xcompiler=-Wall,-Wextra,-Wshadow)

file(GLOB worker_sources CONFIGURE_DEPENDS *.cc ${host_sources})
add_executable(gpuclient-cuda ${worker_sources} ${list_source})
list(JOIN CHIRPGRID_CUDA_ARCHITECTURES "," architecture_list)
target_compile_definitions(gpuclient-cuda PRIVATE CHIRPGRID_ARCHITECTURES="${architecture_list}")
target_link_libraries(gpuclient-cuda PRIVATE
  chirpgrid_cuda_kernels chirpgrid_worker ${host_libraries} CLI11::CLI11 CUDA::cufft fmt::fmt)
