# An object library, because a linker would drop tests that nothing refers to.
add_library(chirpgrid_conformance OBJECT conformance.cc odd_units.cc)
target_compile_options(chirpgrid_conformance PRIVATE -O0)
target_link_libraries(chirpgrid_conformance PUBLIC chirpgrid_engine chirpgrid_synth GTest::gtest)

add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(probe)

if(CHIRPGRID_BENCHMARKS)
  add_executable(strongest_bench strongest_bench.cc)
  target_link_libraries(strongest_bench PRIVATE
    chirpgrid_check chirpgrid_common chirpgrid_devices chirpgrid_engine chirpgrid_split_testing fmt::fmt)
endif()
