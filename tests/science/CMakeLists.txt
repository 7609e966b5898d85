find_package(PNG REQUIRED)

chirpgrid_test(signals_test
  SOURCES export_test.cc field_reports_test.cc observatory.cc types_test.cc upkeep_test.cc
  LIBRARIES chirpgrid_science chirpgrid_split_testing chirpgrid_made_up_recordings
    chirpgrid_formats chirpgrid_synth nlohmann_json::nlohmann_json PNG::PNG)
add_dependencies(signals_test chirpgrid_programs)
# They share most of their headers, which take longer to compile than the tests do.
set_target_properties(signals_test PROPERTIES UNITY_BUILD ON)
