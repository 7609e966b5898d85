chirpgrid_test(operator_test
  SOURCES carry_over_test.cc data_folder_test.cc restore_test.cc sign_up_test.cc strangers_test.cc
  LIBRARIES chirpgrid_server_testing chirpgrid_site_store chirpgrid_formats nlohmann_json::nlohmann_json)

if(CHIRPGRID_BENCHMARKS)
  add_executable(backup_bench backup_bench.cc)
  target_link_libraries(backup_bench PRIVATE chirpgrid_server_testing)
endif()
