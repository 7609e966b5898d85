# Everything that needs neither gRPC nor a command line.
chirpgrid_library(chirpgrid_server
  SOURCES accounts/*.cc base/*.cc core/*.cc credit/*.cc leaderboard/*.cc rigs/*.cc scheduler/*.cc
    validation/*.cc
    rpc/doorman.cc rpc/handlers.cc rpc/listening_socket.cc rpc/peer.cc rpc/rate_limiter.cc
    rpc/anonymous_traffic.cc rpc/tls_identity.cc
  PUBLIC chirpgrid_science chirpgrid_store chirpgrid_message_proto chirpgrid_analyses
  PRIVATE OpenSSL::Crypto Threads::Threads)

# It needs the kernel's tcp.h, which clashes with the C library's.
set_source_files_properties(rpc/anonymous_traffic.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# A search goes through every name and rank.
set_source_files_properties(leaderboard/name_index.cc leaderboard/ranking.cc
  PROPERTIES COMPILE_OPTIONS -O3)

chirpgrid_library(chirpgrid_store
  SOURCES store/*.cc store/accounts/*.cc store/credit/*.cc store/folder/*.cc store/recordings/*.cc
    store/schema/*.cc store/signals/*.cc store/trust/*.cc store/work/*.cc
  PUBLIC chirpgrid_sqlite chirpgrid_common chirpgrid_cleaning_proto chirpgrid_message_proto
  PRIVATE Threads::Threads)

# Apart, so that only the site depends on the site's messages.
chirpgrid_library(chirpgrid_site_store
  SOURCES store/site/*.cc
  PUBLIC chirpgrid_store chirpgrid_site_proto)

add_subdirectory(recordings)
add_subdirectory(signals)
add_subdirectory(web)

find_library(GRPC_REFLECTION_LIBRARY grpc++_reflection REQUIRED)
file(GLOB commands CONFIGURE_DEPENDS commands/*.cc ../workunits/intake/add_paths.cc
  ../workunits/intake/recording_flags.cc)
add_executable(gpuserver main.cc rpc/grpc_calls.cc rpc/rpc_server.cc ${commands})
# No symbol refers to the services' descriptors, which are looked up by name.
target_link_libraries(gpuserver PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,chirpgrid_rpc_proto>"
  chirpgrid_server chirpgrid_command_line chirpgrid_formats chirpgrid_recordings chirpgrid_split
  chirpgrid_server_recordings chirpgrid_web ${GRPC_REFLECTION_LIBRARY}
  nlohmann_json::nlohmann_json)
