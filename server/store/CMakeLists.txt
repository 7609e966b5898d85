# The migrations, as a list of C++ strings.
file(GLOB migrations CONFIGURE_DEPENDS schema/*.sql)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${migrations})
foreach(migration ${migrations})
  file(READ ${migration} script)
  string(APPEND scripts "R\"sql(${script})sql\",\n")
endforeach()
file(CONFIGURE OUTPUT migrations.inc CONTENT "@scripts@" @ONLY)

chirpgrid_library(chirpgrid_store
  SOURCES ../base/*.cc *.cc accounts/*.cc credit/*.cc folder/*.cc recordings/*.cc
    signals/*.cc trust/*.cc work/*.cc
  PUBLIC chirpgrid_sqlite chirpgrid_packed_samples chirpgrid_common chirpgrid_cleaning_proto chirpgrid_message_proto
    chirpgrid_overview_proto
  PRIVATE chirpgrid_analyses Threads::Threads)
target_include_directories(chirpgrid_store PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# Apart, so that only the site depends on the site's messages.
chirpgrid_library(chirpgrid_site_store
  SOURCES site/*.cc
  PUBLIC chirpgrid_store chirpgrid_site_proto
  PRIVATE chirpgrid_analyses)
