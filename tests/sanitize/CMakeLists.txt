# Always defined, so that the linters see it.
add_library(chirpgrid_grpc_handoffs OBJECT EXCLUDE_FROM_ALL grpc_handoffs.cc)
target_link_libraries(chirpgrid_grpc_handoffs PRIVATE gRPC::grpc++)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  target_link_libraries(chirpgrid_rpc_proto INTERFACE $<TARGET_OBJECTS:chirpgrid_grpc_handoffs>)
  add_dependencies(chirpgrid_rpc_proto chirpgrid_grpc_handoffs)
endif()
