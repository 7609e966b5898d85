# chirpgrid_proto_library(NAME PROTOS ... [PUBLIC ...] )
# Generated headers are included as "chirpgrid/v1/unit.pb.h".
add_custom_target(chirpgrid_generated_sources)
function(chirpgrid_proto_library name)
  cmake_parse_arguments(ARG "" "" "PROTOS;PUBLIC" ${ARGN})
  set(out ${CMAKE_CURRENT_BINARY_DIR})
  foreach(proto ${ARG_PROTOS})
    string(REGEX REPLACE "\\.proto$" "" stem ${out}/${proto})
    set(generated ${stem}.pb.cc ${stem}.pb.h)
    add_custom_command(OUTPUT ${generated} DEPENDS ${proto}
      COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${out} ${proto})
    list(APPEND sources ${generated})
  endforeach()
  add_custom_target(${name}_sources DEPENDS ${sources})
  add_dependencies(chirpgrid_generated_sources ${name}_sources)

  add_library(${name} STATIC ${sources})
  add_dependencies(${name} ${name}_sources)
  target_include_directories(${name} SYSTEM PUBLIC ${out})
  target_link_libraries(${name} PUBLIC protobuf::libprotobuf ${ARG_PUBLIC})
  target_compile_options(${name} PRIVATE -w)
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
endfunction()

list(TRANSFORM CHIRPGRID_ANALYSES REPLACE ".+" "chirpgrid/v1/\\0.proto" OUTPUT_VARIABLE of_analyses)
chirpgrid_proto_library(chirpgrid_proto
  PROTOS chirpgrid/v1/detection.proto chirpgrid/v1/unit.proto ${of_analyses})
chirpgrid_proto_library(chirpgrid_cleaning_proto
  PROTOS chirpgrid/v1/cleaning.proto chirpgrid/v1/plots.proto PUBLIC chirpgrid_proto)
chirpgrid_proto_library(chirpgrid_overview_proto PROTOS chirpgrid/v1/overview.proto)
chirpgrid_proto_library(chirpgrid_worker_proto PROTOS chirpgrid/v1/worker.proto PUBLIC chirpgrid_proto)

# The services' messages are a library of their own, for code that needs no gRPC.
chirpgrid_proto_library(chirpgrid_message_proto
  PROTOS chirpgrid/v1/accounts.proto chirpgrid/v1/service.proto chirpgrid/v1/stats.proto
    chirpgrid/v1/work.proto
  PUBLIC chirpgrid_proto)
add_library(chirpgrid_rpc_proto INTERFACE)
target_link_libraries(chirpgrid_rpc_proto INTERFACE chirpgrid_message_proto gRPC::grpc++)
chirpgrid_proto_library(chirpgrid_client_proto PROTOS chirpgrid/v1/client.proto
  PUBLIC chirpgrid_message_proto)
chirpgrid_proto_library(chirpgrid_site_proto
  PROTOS chirpgrid/v1/site.proto chirpgrid/v1/site_recordings.proto chirpgrid/v1/site_signals.proto
  PUBLIC chirpgrid_cleaning_proto chirpgrid_message_proto chirpgrid_overview_proto)
