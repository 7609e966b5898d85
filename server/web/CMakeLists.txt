# The API's messages with their comments, from which the OpenAPI description is made.
set(protos ${PROJECT_SOURCE_DIR}/proto)
set(api_protos chirpgrid/v1/plots.proto chirpgrid/v1/site.proto chirpgrid/v1/site_signals.proto
  chirpgrid/v1/stats.proto)
list(TRANSFORM api_protos PREPEND ${protos}/)
set(descriptors ${CMAKE_CURRENT_BINARY_DIR}/api.descriptors)
add_custom_command(OUTPUT ${descriptors} DEPENDS ${api_protos}
  COMMAND protobuf::protoc -I ${protos} --include_imports --include_source_info
    --descriptor_set_out=${descriptors} ${api_protos})

set(assets base.css charts.css components.css copy.js icon.svg robots.txt sky.svg)
list(TRANSFORM assets PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/assets/)
add_custom_command(OUTPUT embedded_files.inc DEPENDS embed.cmake ${assets} ${descriptors}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=embedded_files.inc "-DINPUTS=${assets};${descriptors}"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  VERBATIM)
add_custom_target(chirpgrid_embedded_files DEPENDS embedded_files.inc)
add_dependencies(chirpgrid_generated_sources chirpgrid_embedded_files)

chirpgrid_library(chirpgrid_web
  SOURCES *.cc http/*.cc pages/*.cc
  PUBLIC chirpgrid_server chirpgrid_site_proto chirpgrid_site_store
  PRIVATE chirpgrid_command_line PkgConfig::MICROHTTPD ZLIB::ZLIB absl::strings prometheus-cpp::core)
target_include_directories(chirpgrid_web PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(chirpgrid_web chirpgrid_embedded_files)
