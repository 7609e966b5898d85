chirpgrid_library(chirpgrid_credit SOURCES *.cc PUBLIC chirpgrid_store)
