chirpgrid_library(chirpgrid_accounts SOURCES *.cc PUBLIC chirpgrid_credit)
