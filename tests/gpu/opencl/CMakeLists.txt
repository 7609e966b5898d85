chirpgrid_test(opencl_test
  SOURCES runtime_test.cc seti_test.cc
  LIBRARIES chirpgrid_conformance chirpgrid_cpu chirpgrid_opencl chirpgrid_sah_comparison
    chirpgrid_seti_searchers)
add_dependencies(opencl_test gpuclient-opencl)
