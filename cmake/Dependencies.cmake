# Libraries that several directories use. Each directory finds those that are its own.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
# From version 22, only protobuf's own package file knows that it needs Abseil, and pkg-config takes
# many minutes to go through the Abseil of such a gRPC. Debian 12's protobuf has no package file.
find_package(Protobuf CONFIG QUIET)
if(Protobuf_FOUND)
  find_package(gRPC CONFIG REQUIRED)
  # Without this, its headers call a check that a release build of Abseil lacks.
  target_compile_definitions(gRPC::grpc++ INTERFACE NDEBUG)
else()
  find_package(Protobuf REQUIRED)
  pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET GLOBAL grpc++)
  add_library(gRPC::grpc++ ALIAS PkgConfig::GRPC)
endif()
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(SQLite3 REQUIRED)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3)
pkg_check_modules(FFTW_FLOAT REQUIRED IMPORTED_TARGET fftw3f)
pkg_check_modules(HIGHWAY REQUIRED IMPORTED_TARGET libhwy)
