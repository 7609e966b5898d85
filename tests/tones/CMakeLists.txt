chirpgrid_test(tones_test
  SOURCES check_test.cc engine_test.cc plan_test.cc remaker_test.cc
  LIBRARIES chirpgrid_devices chirpgrid_opencl_devices chirpgrid_tones_searchers)
set_target_properties(tones_test PROPERTIES UNITY_BUILD ON)
add_dependencies(tones_test gpuclient-opencl)
if(CHIRPGRID_HAS_CUDA)
  add_dependencies(tones_test gpuclient-cuda)
endif()
