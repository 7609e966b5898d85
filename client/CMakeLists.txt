find_package(CURL 7.85 REQUIRED)
pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET libsystemd)

add_subdirectory(offline)
add_subdirectory(search)

chirpgrid_library(chirpgrid_client
  SOURCES week_hours.cc commands/*.cc daemon/*.cc daemon/devices/*.cc net/*.cc
    service/*.cc state/*.cc
  PUBLIC chirpgrid_client_proto chirpgrid_common chirpgrid_devices chirpgrid_packed_samples
    chirpgrid_sqlite
  PRIVATE chirpgrid_command_line chirpgrid_rpc_proto absl::strings CURL::libcurl
    PkgConfig::MICROHTTPD PkgConfig::SYSTEMD prometheus-cpp::core)

add_executable(gpuclient main.cc)
target_link_libraries(gpuclient PRIVATE chirpgrid_client chirpgrid_command_line chirpgrid_local_search
  chirpgrid_offline)
