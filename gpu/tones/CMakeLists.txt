chirpgrid_library(chirpgrid_tones_searchers
  SOURCES *.cc
  PUBLIC chirpgrid_thread_pool chirpgrid_tones_analysis chirpgrid_worker)

# What a worker links, which must not bring in FFTW.
add_library(chirpgrid_tones_worker INTERFACE)
target_link_libraries(chirpgrid_tones_worker INTERFACE chirpgrid_tones_plan)
