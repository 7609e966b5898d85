chirpgrid_test(searches_test
  SOURCES cleanings_test.cc correction_test.cc coverage_test.cc patches_test.cc released_test.cc
    traffic_test.cc two_analyses_test.cc
  LIBRARIES chirpgrid_server_recordings chirpgrid_formats chirpgrid_made_up_recordings chirpgrid_synth
    chirpgrid_client_proto chirpgrid_server_signals nlohmann_json::nlohmann_json)
add_dependencies(searches_test gpuclient gpuclient-probe gpuserver)
# They share most of their headers, which take longer to compile than the tests do.
set_target_properties(searches_test PROPERTIES UNITY_BUILD ON)
