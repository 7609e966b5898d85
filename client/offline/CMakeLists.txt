chirpgrid_library(chirpgrid_offline
  SOURCES analyze.cc bench.cc bench_report.cc commands.cc host_usage.cc progress_bar.cc
    result_table.cc watched_search.cc
  PUBLIC chirpgrid_devices chirpgrid_engine
  PRIVATE chirpgrid_command_line chirpgrid_formats chirpgrid_synth nlohmann_json::nlohmann_json)
