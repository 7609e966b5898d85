chirpgrid_test(cuda_test
  SOURCES cuda_test.cc
  LIBRARIES chirpgrid_conformance chirpgrid_cpu chirpgrid_formats chirpgrid_seti_searchers)
add_test(NAME CudaArchitectures
  COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/architectures_test.cmake)
if(CHIRPGRID_HAS_CUDA)
  add_dependencies(cuda_test gpuclient-cuda)
endif()
