chirpgrid_test(search_test
  SOURCES exact_search_test.cc fft_test.cc plan_test.cc strongest_test.cc
  LIBRARIES chirpgrid_check chirpgrid_synth)
