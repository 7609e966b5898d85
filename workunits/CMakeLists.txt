add_subdirectory(dsp)
add_subdirectory(formats)
add_subdirectory(recordings)
add_subdirectory(split)

foreach(analysis ${CHIRPGRID_ANALYSES})
  add_subdirectory(${analysis})
endforeach()
chirpgrid_list_library(chirpgrid_analyses analysis)
