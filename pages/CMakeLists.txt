chirpgrid_library(chirpgrid_pages
  SOURCES *.cc
  PUBLIC chirpgrid_common chirpgrid_signals chirpgrid_site_proto)
