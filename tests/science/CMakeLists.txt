find_package(PNG REQUIRED)

chirpgrid_library(chirpgrid_made_up_catalogue SOURCES made_up_catalogue.cc PUBLIC chirpgrid_server_signals)

chirpgrid_test(catalogue_test
  SOURCES device_pool_test.cc flags_test.cc linker_test.cc vetting/frames_test.cc
    vetting/label_upkeep_test.cc
  LIBRARIES chirpgrid_local_search chirpgrid_made_up_catalogue chirpgrid_made_up_recordings
    chirpgrid_made_up_filterbanks)

chirpgrid_library(chirpgrid_observatory
  SOURCES observatory.cc
  PUBLIC chirpgrid_made_up_recordings chirpgrid_server_signals chirpgrid_split_testing
    chirpgrid_test_support GTest::gmock nlohmann_json::nlohmann_json)
target_compile_options(chirpgrid_observatory PRIVATE -O0)

chirpgrid_test(signals_test
  SOURCES export_test.cc field_reports_test.cc interference_test.cc local_search_test.cc
    pictures_test.cc strong_signals_test.cc types_test.cc upkeep_test.cc
    vetting/vetting_test.cc weak_tones_test.cc
  LIBRARIES chirpgrid_observatory chirpgrid_interference_testing chirpgrid_made_up_filterbanks
    chirpgrid_formats chirpgrid_synth nlohmann_json::nlohmann_json PNG::PNG)
add_dependencies(signals_test chirpgrid_programs)
# They share most of their headers, which take longer to compile than the tests do.
set_target_properties(catalogue_test signals_test PROPERTIES UNITY_BUILD ON)

if(CHIRPGRID_BENCHMARKS)
  add_executable(signals_growth_bench growth_bench.cc)
  target_link_libraries(signals_growth_bench PRIVATE
    chirpgrid_made_up_catalogue chirpgrid_test_support)
endif()
