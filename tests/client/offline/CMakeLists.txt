chirpgrid_test(offline_test
  SOURCES watched_search_test.cc
  LIBRARIES chirpgrid_offline chirpgrid_seti_searchers)
