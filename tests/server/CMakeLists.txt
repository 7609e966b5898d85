# The programs name gRPC's methods by their paths. The tests call them through generated stubs, as
# another client would, and so check those paths.
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)
set(service_proto ${PROJECT_SOURCE_DIR}/proto/chirpgrid/v1/service.proto)
set(stubs ${PROJECT_BINARY_DIR}/proto/chirpgrid/v1/service.grpc.pb)
add_custom_command(OUTPUT ${stubs}.cc ${stubs}.h DEPENDS ${service_proto}
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR}/proto --grpc_out=${PROJECT_BINARY_DIR}/proto
    --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} ${service_proto})
add_custom_target(chirpgrid_stub_sources DEPENDS ${stubs}.cc ${stubs}.h)
add_dependencies(chirpgrid_generated_sources chirpgrid_stub_sources)
add_library(chirpgrid_stubs STATIC ${stubs}.cc)
add_dependencies(chirpgrid_stubs chirpgrid_stub_sources)
target_link_libraries(chirpgrid_stubs PUBLIC chirpgrid_rpc_proto)
target_compile_options(chirpgrid_stubs PRIVATE -w -O0)
set_target_properties(chirpgrid_stubs PROPERTIES UNITY_BUILD OFF)

chirpgrid_library(chirpgrid_server_testing
  SOURCES live_server.cc plain_board.cc planted_unit.cc simulation.cc test_bed.cc test_host.cc
  PUBLIC chirpgrid_server chirpgrid_stubs chirpgrid_synth chirpgrid_test_support)
add_dependencies(chirpgrid_server_testing gpuserver)

chirpgrid_test(server_test
  SOURCES accounts_test.cc cancel_test.cc checker_test.cc command_test.cc acceptor_test.cc leaderboard_test.cc
    log_test.cc rpc_test.cc scheduler_test.cc simulation_test.cc store_test.cc validation_test.cc
    rig_list_test.cc sharing_test.cc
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
