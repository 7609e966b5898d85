# Libraries that several directories use. Each directory finds those that are its own.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
# From version 22, only protobuf's own package file knows that it needs Abseil. Debian 12's protobuf
# has no package file.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf REQUIRED)
endif()
# Not through pkg-config, which takes 15 s or more to go through gRPC's Abseil.
find_package(gRPC CONFIG REQUIRED)
# It takes RE2's flags from pkg-config, and they would not match those of the precompiled headers.
set_property(TARGET re2::re2 PROPERTY INTERFACE_COMPILE_OPTIONS "")
# Without this, its headers call a check that a release build of Abseil lacks.
target_compile_definitions(gRPC::grpc++ INTERFACE NDEBUG)
find_package(fmt REQUIRED)
# As with warnings, the quickest clean build leaves it to the others to check the format strings.
if(CHIRPGRID_JOINED_LIBRARIES AND NOT CHIRPGRID_WERROR AND fmt_VERSION VERSION_LESS 10)
  target_compile_definitions(fmt::fmt INTERFACE FMT_CONSTEVAL=)
endif()
find_package(absl REQUIRED)
find_package(prometheus-cpp REQUIRED)
find_package(spdlog REQUIRED)
find_package(ZLIB REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(SQLite3 REQUIRED)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3)
pkg_check_modules(FFTW_FLOAT REQUIRED IMPORTED_TARGET fftw3f)
pkg_check_modules(HIGHWAY REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd)
