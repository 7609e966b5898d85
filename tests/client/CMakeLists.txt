add_subdirectory(offline)

add_library(fake_resolver_for_tests MODULE fake_resolver.cc)
target_link_libraries(fake_resolver_for_tests PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(fake_resolver_for_tests PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

chirpgrid_test(client_test
  SOURCES daemon_fixture.cc devices_test.cc link_test.cc mirrors_test.cc
    network_test.cc owner_commands_test.cc pause_test.cc rig_list_test.cc test_proxy.cc
    program_test.cc rules_test.cc
    joining_test.cc test_server.cc
  LIBRARIES chirpgrid_client chirpgrid_cpu chirpgrid_fake_rig chirpgrid_formats chirpgrid_synth
    chirpgrid_seti_searchers nlohmann_json::nlohmann_json)
add_dependencies(client_test fake_resolver_for_tests gpuclient gpuserver)
