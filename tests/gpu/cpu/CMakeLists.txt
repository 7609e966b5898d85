chirpgrid_test(cpu_test
  SOURCES cpu_engine_test.cc spectra_test.cc thread_pool_test.cc ../search_test.cc
  LIBRARIES chirpgrid_conformance chirpgrid_cpu chirpgrid_seti_searchers PkgConfig::HIGHWAY)
# So that the tests list the instruction sets that the engine is built for.
target_compile_definitions(cpu_test PRIVATE "HWY_DISABLED_TARGETS=(${CHIRPGRID_HIGHWAY_DISABLED})")
