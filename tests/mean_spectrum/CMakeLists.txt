# A second analysis, and copies of the programs that are linked with a longer list.
chirpgrid_proto_library(chirpgrid_mean_proto PROTOS mean.proto)

# Objects, so that their lists stand in for those in the libraries.
foreach(part analysis searchers)
  chirpgrid_list_source(list ${part} ${CHIRPGRID_ANALYSES} mean)
  add_library(chirpgrid_mean_${part} OBJECT mean_${part}.cc ${list})
  target_compile_options(chirpgrid_mean_${part} PRIVATE -O0)
  target_link_libraries(chirpgrid_mean_${part} PUBLIC chirpgrid_analyses chirpgrid_mean_proto
    chirpgrid_recording_splitter fmt::fmt)
endforeach()
target_sources(chirpgrid_mean_analysis PRIVATE mean_unit.cc)
target_link_libraries(chirpgrid_mean_searchers PUBLIC chirpgrid_searcher_list)

foreach(program gpuclient gpuserver)
  add_executable(${program}_with_mean $<TARGET_OBJECTS:${program}>)
  get_target_property(libraries ${program} LINK_LIBRARIES)
  target_link_libraries(${program}_with_mean PRIVATE chirpgrid_mean_analysis ${libraries})
endforeach()
target_link_libraries(gpuclient_with_mean PRIVATE chirpgrid_mean_searchers)

add_executable(mean_worker_for_tests mean_worker.cc)
target_link_libraries(mean_worker_for_tests PRIVATE chirpgrid_cpu chirpgrid_mean_proto chirpgrid_worker)

chirpgrid_test(mean_spectrum_test
  SOURCES mean_test.cc
  LIBRARIES chirpgrid_devices chirpgrid_fake_rig chirpgrid_formats chirpgrid_local_search
    chirpgrid_mean_analysis    chirpgrid_mean_searchers chirpgrid_server_testing nlohmann_json::nlohmann_json)
add_dependencies(mean_spectrum_test gpuclient gpuclient_with_mean gpuserver_with_mean
  mean_worker_for_tests)
