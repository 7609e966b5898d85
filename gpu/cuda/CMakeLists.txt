find_package(CUDAToolkit 12.0 REQUIRED)

chirpgrid_choose_architectures(CHIRPGRID_CUDA_ARCHITECTURES ${CUDAToolkit_VERSION} ${CHIRPGRID_CARDS})

# Making PTX is most of the build's time, so one PTX serves each family: the cards before Volta,
# those before Ampere, and the rest. It also goes in, so that any card after the oldest works.
foreach(architecture ${CHIRPGRID_CUDA_ARCHITECTURES})
  if(architecture LESS 70)
    set(ptx 50)
  elseif(architecture GREATER_EQUAL 80)
    set(ptx 80)
  elseif(NOT ptx EQUAL 70)
    set(ptx ${architecture})
  endif()
  list(APPEND code_flags -gencode=arch=compute_${ptx},code=sm_${architecture}
    -gencode=arch=compute_${ptx},code=compute_${ptx})
endforeach()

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
