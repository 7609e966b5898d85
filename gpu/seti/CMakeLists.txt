chirpgrid_library(chirpgrid_seti_searchers
  SOURCES search.cc worker_engine.cc
  PUBLIC chirpgrid_cpu chirpgrid_seti_analysis chirpgrid_worker)
chirpgrid_library(chirpgrid_spectrum_means OPTIMIZED SOURCES sent_levels.cc spectrum_means.cc PUBLIC chirpgrid_plan)

# What a worker links, which must not bring in FFTW.
chirpgrid_library(chirpgrid_seti_worker
  SOURCES gaussian_gates.cc pair_jobs.cc
  PUBLIC chirpgrid_spectrum_means)

add_subdirectory(cpu)
