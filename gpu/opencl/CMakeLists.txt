find_package(OpenCL REQUIRED)

chirpgrid_library(chirpgrid_opencl_devices
  SOURCES device_list.cc
  PRIVATE chirpgrid_common fmt::fmt ${CMAKE_DL_LIBS})
target_include_directories(chirpgrid_opencl_devices SYSTEM PUBLIC ${OpenCL_INCLUDE_DIRS})
target_compile_definitions(chirpgrid_opencl_devices PUBLIC CL_TARGET_OPENCL_VERSION=120)
