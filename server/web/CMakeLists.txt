# The API's messages with their comments, from which the OpenAPI description is made.
set(protos ${PROJECT_SOURCE_DIR}/proto)
set(api_protos chirpgrid/v1/plots.proto chirpgrid/v1/site.proto chirpgrid/v1/site_signals.proto
  chirpgrid/v1/overview.proto chirpgrid/v1/site_recordings.proto chirpgrid/v1/stats.proto)
list(TRANSFORM api_protos PREPEND ${protos}/)
set(descriptors ${CMAKE_CURRENT_BINARY_DIR}/api.descriptors)
add_custom_command(OUTPUT ${descriptors} DEPENDS ${api_protos}
  COMMAND protobuf::protoc -I ${protos} --include_imports --include_source_info
    --descriptor_set_out=${descriptors} ${api_protos})

file(GLOB assets CONFIGURE_DEPENDS assets/* ${PROJECT_SOURCE_DIR}/pages/assets/*)
chirpgrid_library(chirpgrid_web
  SOURCES *.cc http/*.cc pages/*.cc
  PUBLIC chirpgrid_pages chirpgrid_server chirpgrid_site_store
  PRIVATE chirpgrid_command_line PkgConfig::MICROHTTPD ZLIB::ZLIB absl::strings prometheus-cpp::core)
chirpgrid_embed(chirpgrid_web embedded_files.inc ${assets} ${descriptors})
