find_library(TOML_LIBRARY tomlplusplus REQUIRED)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
# Not through pkg-config, whose flags for it set an old C++ standard.
find_library(RE2_LIBRARY re2 REQUIRED)

chirpgrid_library(chirpgrid_common
  SOURCES crypto.cc durations.cc environment.cc files.cc log.cc open_file.cc os_linux.cc
    text.cc utc.cc version.cc net/*.cc
  PUBLIC fmt::fmt spdlog::spdlog
  PRIVATE absl::strings absl::time OpenSSL::Crypto PkgConfig::UTF8PROC ${RE2_LIBRARY})
target_compile_definitions(chirpgrid_common PRIVATE CHIRPGRID_VERSION="${PROJECT_VERSION}")

chirpgrid_library(chirpgrid_command_line
  SOURCES json.cc cli/*.cc
  PUBLIC CLI11::CLI11 chirpgrid_common chirpgrid_message_proto nlohmann_json::nlohmann_json
  PRIVATE ${TOML_LIBRARY})
# Otherwise its headers would have us compile the whole parser, which the library holds already.
target_compile_definitions(chirpgrid_command_line PRIVATE TOML_HEADER_ONLY=0 TOML_SHARED_LIB=1)

chirpgrid_library(chirpgrid_sqlite SOURCES sqlite.cc PUBLIC SQLite::SQLite3 PRIVATE fmt::fmt)
