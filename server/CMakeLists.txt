# No two folders include each other, as tests/server/layers_test.py checks.
add_subdirectory(store)
add_subdirectory(credit)
add_subdirectory(accounts)
add_subdirectory(scheduler)
add_subdirectory(validation)
add_subdirectory(recordings)
add_subdirectory(signals)
add_subdirectory(web)

# The rest that needs neither gRPC nor a command line.
chirpgrid_library(chirpgrid_server
  SOURCES leaderboard/*.cc management/*.cc rpc/acceptor.cc rpc/connections.cc rpc/handlers.cc
    rpc/peer.cc rpc/rate_limiter.cc
  PUBLIC chirpgrid_server_signals chirpgrid_validation
  PRIVATE Threads::Threads)

# It needs the kernel's tcp.h, which clashes with the C library's.
set_source_files_properties(rpc/connections.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# A search goes through every name and rank.
set_source_files_properties(leaderboard/name_index.cc leaderboard/ranking.cc
  PROPERTIES COMPILE_OPTIONS -O3)

find_library(GRPC_REFLECTION_LIBRARY grpc++_reflection REQUIRED)
file(GLOB commands CONFIGURE_DEPENDS commands/*.cc)
add_executable(gpuserver main.cc rpc/rpc_server.cc ${commands})
# No symbol refers to the services' descriptors, which are looked up by name.
target_link_libraries(gpuserver PRIVATE
  -Wl,--undefined=descriptor_table_chirpgrid_2fv1_2fservice_2eproto chirpgrid_rpc_proto
  chirpgrid_server chirpgrid_command_line chirpgrid_formats chirpgrid_recordings chirpgrid_split
  chirpgrid_server_recordings chirpgrid_web ${GRPC_REFLECTION_LIBRARY}
  nlohmann_json::nlohmann_json)
