# An object library, because a linker would drop tests that nothing refers to.
add_library(chirpgrid_conformance OBJECT conformance.cc golden_test.cc odd_units.cc)
target_compile_options(chirpgrid_conformance PRIVATE -O0)
target_link_libraries(chirpgrid_conformance PUBLIC
  chirpgrid_seti_searchers chirpgrid_synth chirpgrid_test_support GTest::gtest)

file(GLOB golden_files CONFIGURE_DEPENDS golden/*.txtpb)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${golden_files})
foreach(file ${golden_files})
  cmake_path(GET file STEM name)
  file(READ ${file} text)
  string(APPEND golden_results "{\"${name}\", R\"golden(${text})golden\"},\n")
endforeach()
file(CONFIGURE OUTPUT golden_results.inc CONTENT "@golden_results@" @ONLY)
target_include_directories(chirpgrid_conformance PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(opencl)
add_subdirectory(probe)

if(CHIRPGRID_BENCHMARKS)
  add_executable(strongest_bench strongest_bench.cc)
  target_link_libraries(strongest_bench PRIVATE
    chirpgrid_check chirpgrid_common chirpgrid_devices chirpgrid_seti_searchers chirpgrid_split_testing fmt::fmt)
endif()
