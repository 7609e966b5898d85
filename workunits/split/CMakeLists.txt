chirpgrid_library(chirpgrid_split OPTIMIZED
  SOURCES band_filter.cc band_samples.cc filter_bank.cc float_fft.cc kernels.cc layout.cc
    noise_model.cc noise_survey.cc quantise.cc scratch_file.cc search_settings.cc split.cc
    tile_reader.cc unit_finisher.cc unit_search.cc whitening.cc
  PUBLIC chirpgrid_plan
  PRIVATE chirpgrid_common fmt::fmt PkgConfig::FFTW_FLOAT PkgConfig::HIGHWAY Threads::Threads)
set_source_files_properties(kernels.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# As for gpu/cpu's kernels.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set_source_files_properties(kernels.cc PROPERTIES COMPILE_OPTIONS -march=armv8-a+crypto)
endif()
