# Libraries that several directories use. Each directory finds those that are its own.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
# From version 22, only protobuf's own package file knows that it needs Abseil. Debian 12 has none.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf REQUIRED)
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
