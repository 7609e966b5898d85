chirpgrid_library(chirpgrid_made_up_cadences OPTIMIZED
  SOURCES made_up_cadence.cc
  PRIVATE chirpgrid_common chirpgrid_made_up_filterbanks chirpgrid_made_up_recordings fmt::fmt)

find_package(PNG REQUIRED)
chirpgrid_test(cadences_test
  SOURCES events_test.cc inference_test.cc veto_test.cc
  LIBRARIES chirpgrid_made_up_cadences chirpgrid_observatory PNG::PNG)
add_dependencies(cadences_test chirpgrid_programs)
set_target_properties(cadences_test PROPERTIES UNITY_BUILD ON)

if(CHIRPGRID_BENCHMARKS)
  add_executable(cadence_bench cadence_bench.cc)
  target_link_libraries(cadence_bench PRIVATE
    chirpgrid_command_line chirpgrid_made_up_cadences chirpgrid_test_support)
endif()
