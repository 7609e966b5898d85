chirpgrid_library(chirpgrid_process SOURCES process.cc PUBLIC Threads::Threads)

chirpgrid_library(chirpgrid_worker
  SOURCES channel.cc serve.cc worker.cc
  PUBLIC chirpgrid_process chirpgrid_worker_proto
  PRIVATE fmt::fmt)
