chirpgrid_library(chirpgrid_server_testing
  SOURCES live_server.cc plain_board.cc planted_unit.cc simulation.cc test_bed.cc test_host.cc
  PUBLIC chirpgrid_server chirpgrid_rpc_proto chirpgrid_synth chirpgrid_test_support)
add_dependencies(chirpgrid_server_testing gpuserver)

chirpgrid_test(server_test
  SOURCES accounts_test.cc cancel_test.cc checker_test.cc command_test.cc acceptor_test.cc leaderboard_test.cc
    log_test.cc rpc_test.cc scheduler_test.cc simulation_test.cc store_test.cc validation_test.cc
    rig_list_test.cc
  LIBRARIES chirpgrid_server_testing chirpgrid_formats nlohmann_json::nlohmann_json)

add_subdirectory(trust)

option(CHIRPGRID_BENCHMARKS "Build the benchmarks" OFF)
option(CHIRPGRID_FUZZERS "Build the fuzzers, as tests/server/fuzz/run.sh does" OFF)
if(CHIRPGRID_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(CHIRPGRID_FUZZERS)
  add_subdirectory(fuzz)
endif()

find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME ServerLayers COMMAND ${SYSTEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.py)
