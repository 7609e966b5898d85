chirpgrid_library(chirpgrid_engine SOURCES search.cc PUBLIC chirpgrid_search)
chirpgrid_library(chirpgrid_spectrum_means OPTIMIZED SOURCES spectrum_means.cc PUBLIC chirpgrid_plan)

add_subdirectory(cpu)
