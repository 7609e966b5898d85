find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)

chirpgrid_library(chirpgrid_made_up_recordings SOURCES made_up_files.cc PRIVATE fmt::fmt ZLIB::ZLIB)

chirpgrid_library(chirpgrid_made_up_filterbanks
  SOURCES made_up_filterbanks.cc
  PRIVATE chirpgrid_made_up_recordings chirpgrid_recordings PkgConfig::HDF5 PkgConfig::LZ4)

chirpgrid_library(chirpgrid_random_recordings
  SOURCES random_recordings.cc
  PUBLIC chirpgrid_recordings chirpgrid_test_support
  PRIVATE chirpgrid_made_up_filterbanks chirpgrid_made_up_recordings LibArchive::LibArchive)

chirpgrid_test(recordings_test
  SOURCES dada_test.cc foreign_formats_test.cc guppi_test.cc hdf5_test.cc headerless_test.cc
    reader_properties_test.cc real_files_test.cc real_filterbanks_test.cc sample_check_test.cc
    sdriq_test.cc sigmf_test.cc sigproc_test.cc vdif_test.cc wav_test.cc
  LIBRARIES chirpgrid_recordings chirpgrid_made_up_filterbanks chirpgrid_made_up_recordings
    chirpgrid_random_recordings)

target_compile_definitions(recordings_test PRIVATE CHIRPGRID_CMAKE="${CMAKE_COMMAND}")

add_executable(read_bench EXCLUDE_FROM_ALL read_bench.cc)
target_link_libraries(read_bench PRIVATE
  chirpgrid_recordings chirpgrid_made_up_recordings chirpgrid_test_support fmt::fmt)

add_executable(archive_bench EXCLUDE_FROM_ALL archive_bench.cc)
target_link_libraries(archive_bench PRIVATE
  chirpgrid_recordings chirpgrid_made_up_recordings chirpgrid_test_support fmt::fmt
  LibArchive::LibArchive)

add_executable(spectra_bench EXCLUDE_FROM_ALL spectra_bench.cc)
target_link_libraries(spectra_bench PRIVATE chirpgrid_recordings fmt::fmt)

add_executable(dump_recording EXCLUDE_FROM_ALL dump_recording.cc)
target_link_libraries(dump_recording PRIVATE chirpgrid_recordings nlohmann_json::nlohmann_json)
