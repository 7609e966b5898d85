find_package(LibArchive REQUIRED)

chirpgrid_library(chirpgrid_cutouts
  SOURCES *.cc
  PUBLIC chirpgrid_recordings chirpgrid_signals
  PRIVATE chirpgrid_fft chirpgrid_split chirpgrid_unit_fields LibArchive::LibArchive)
