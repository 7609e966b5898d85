chirpgrid_library(chirpgrid_pages
  SOURCES *.cc
  PUBLIC chirpgrid_common chirpgrid_signals chirpgrid_site_proto
  PRIVATE absl::strings chirpgrid_intake)

set(style_sheets base.css components.css charts.css recordings.css)
list(TRANSFORM style_sheets PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/assets/)
chirpgrid_embed(chirpgrid_pages style_sheets.inc ${style_sheets})
