chirpgrid_library(chirpgrid_interference_testing OPTIMIZED
  SOURCES band_survey.cc hostile_band.cc interference.cc
  PUBLIC chirpgrid_split_testing
  PRIVATE fmt::fmt)

if(CHIRPGRID_BENCHMARKS)
  add_executable(split_injection_bench
    bursts.cc campaign.cc clean_noise.cc interfered.cc main.cc real_recordings.cc trial.cc)
  target_link_libraries(split_injection_bench PRIVATE
    chirpgrid_interference_testing chirpgrid_recordings CLI11::CLI11 fmt::fmt
    nlohmann_json::nlohmann_json)
  add_dependencies(split_injection_bench gpuclient gpuclient-probe gpuserver)
endif()

add_subdirectory(filterbank)
