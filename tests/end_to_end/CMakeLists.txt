chirpgrid_test(end_to_end_test
  SOURCES analyze_test.cc bench_test.cc files_test.cc loop_test.cc recordings_test.cc settings_test.cc
  LIBRARIES chirpgrid_devices chirpgrid_formats chirpgrid_made_up_filterbanks
    chirpgrid_made_up_recordings chirpgrid_sqlite chirpgrid_sah_comparison chirpgrid_synth nlohmann_json::nlohmann_json)
add_dependencies(end_to_end_test chirpgrid_programs)
