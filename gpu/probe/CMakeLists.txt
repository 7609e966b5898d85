chirpgrid_library(chirpgrid_probe
  SOURCES doctor.cc drm_cards.cc hardware.cc opencl_doctor.cc opencl_probe.cc probe_messages.cc
    remedies.cc system_facts.cc
  PUBLIC chirpgrid_common chirpgrid_process
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json PkgConfig::HIGHWAY)

add_executable(gpuclient-probe nvml.cc probe_main.cc)
target_link_libraries(gpuclient-probe PRIVATE
  chirpgrid_opencl_devices chirpgrid_probe fmt::fmt ${CMAKE_DL_LIBS})

chirpgrid_library(chirpgrid_devices
  SOURCES device_choice.cc device_start.cc ../searcher.cc
  PUBLIC chirpgrid_analyses chirpgrid_probe
  PRIVATE chirpgrid_searcher_list chirpgrid_worker fmt::fmt)
add_dependencies(chirpgrid_devices gpuclient-probe)
