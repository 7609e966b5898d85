chirpgrid_library(chirpgrid_formats
  SOURCES unit_file.cc
  PUBLIC chirpgrid_analyses
  PRIVATE chirpgrid_common)

# Apart, because the analyses use it.
chirpgrid_library(chirpgrid_sky_position SOURCES sky_position.cc PUBLIC chirpgrid_proto)
