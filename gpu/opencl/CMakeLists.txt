find_package(OpenCL REQUIRED)

chirpgrid_library(chirpgrid_opencl_devices
  SOURCES device_list.cc
  PRIVATE chirpgrid_common fmt::fmt ${CMAKE_DL_LIBS})
target_include_directories(chirpgrid_opencl_devices SYSTEM PUBLIC ${OpenCL_INCLUDE_DIRS})
target_compile_definitions(chirpgrid_opencl_devices PUBLIC CL_TARGET_OPENCL_VERSION=120)

foreach(analysis ${CHIRPGRID_ANALYSES})
  if(IS_DIRECTORY ${PROJECT_SOURCE_DIR}/gpu/${analysis}/opencl)
    list(APPEND opencl_analyses ${analysis})
    list(APPEND kernel_patterns ${PROJECT_SOURCE_DIR}/gpu/${analysis}/opencl/*.cl)
    list(APPEND host_patterns ../${analysis}/opencl/*.cc)
    list(APPEND host_libraries chirpgrid_${analysis}_worker)
  endif()
endforeach()
chirpgrid_list_source(list_source opencl ${opencl_analyses})

# The driver compiles the kernels, so the worker holds their sources and the headers that they name.
file(GLOB kernels CONFIGURE_DEPENDS *.cl ${kernel_patterns})
foreach(kernel ${kernels})
  file(STRINGS ${kernel} includes REGEX "^#include \".*\\.h\"")
  list(TRANSFORM includes REPLACE ".*\"(.*)\"" "${PROJECT_SOURCE_DIR}/\\1")
  list(APPEND shared_headers ${includes})
endforeach()
list(REMOVE_DUPLICATES shared_headers)

chirpgrid_library(chirpgrid_opencl
  SOURCES device.cc kernel_cache.cc kernel_source.cc long_fft.cc queue.cc
  PUBLIC chirpgrid_opencl_devices OpenCL::OpenCL Threads::Threads
  PRIVATE chirpgrid_common fmt::fmt)
chirpgrid_embed(chirpgrid_opencl kernel_sources.inc ROOT ${PROJECT_SOURCE_DIR}
  ${kernels} ${shared_headers})

file(GLOB host_sources CONFIGURE_DEPENDS ${host_patterns})
add_executable(gpuclient-opencl worker_main.cc ${host_sources} ${list_source})
target_link_libraries(gpuclient-opencl PRIVATE
  chirpgrid_common chirpgrid_opencl chirpgrid_worker ${host_libraries} CLI11::CLI11)
