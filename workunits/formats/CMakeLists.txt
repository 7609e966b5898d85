chirpgrid_library(chirpgrid_formats
  SOURCES unit_file.cc
  PUBLIC chirpgrid_analyses
  PRIVATE chirpgrid_common)

# Apart, because the analyses use it.
chirpgrid_library(chirpgrid_unit_fields OPTIMIZED
  SOURCES sky_position.cc unit_samples.cc
  PUBLIC chirpgrid_proto
  PRIVATE fmt::fmt)

pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)
chirpgrid_library(chirpgrid_packed_samples
  SOURCES packed_samples.cc
  PRIVATE PkgConfig::ZSTD)
