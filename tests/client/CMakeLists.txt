add_subdirectory(offline)

chirpgrid_test(client_test
  SOURCES daemon_fixture.cc devices_test.cc link_test.cc mirrors_test.cc
    program_test.cc rules_test.cc
    test_server.cc
  LIBRARIES chirpgrid_client chirpgrid_cpu chirpgrid_fake_rig chirpgrid_formats chirpgrid_synth
    chirpgrid_worker_engine nlohmann_json::nlohmann_json)
add_dependencies(client_test gpuclient gpuserver)
