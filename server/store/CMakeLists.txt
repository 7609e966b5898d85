chirpgrid_library(chirpgrid_store
  SOURCES ../base/*.cc *.cc accounts/*.cc credit/*.cc folder/*.cc recordings/*.cc
    schema/*.cc signals/*.cc trust/*.cc work/*.cc
  PUBLIC chirpgrid_sqlite chirpgrid_common chirpgrid_cleaning_proto chirpgrid_message_proto
  PRIVATE Threads::Threads)

# Apart, so that only the site depends on the site's messages.
chirpgrid_library(chirpgrid_site_store
  SOURCES site/*.cc
  PUBLIC chirpgrid_store chirpgrid_site_proto)
