# BOINC has no CMake or pkg-config files, and Debian's static libraries do not link.
find_path(BOINC_INCLUDE_DIR boinc_api.h PATH_SUFFIXES boinc REQUIRED)
find_library(BOINC_API_LIBRARY boinc_api REQUIRED)
find_library(BOINC_LIBRARY boinc REQUIRED)

add_executable(chirpgrid-boinc checkpoint_file.cc main.cc)
target_include_directories(chirpgrid-boinc SYSTEM PRIVATE ${BOINC_INCLUDE_DIR})
target_link_libraries(chirpgrid-boinc PRIVATE
  chirpgrid_devices chirpgrid_formats ${BOINC_API_LIBRARY} ${BOINC_LIBRARY})
