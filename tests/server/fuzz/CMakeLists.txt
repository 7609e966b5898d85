add_executable(result_fuzzer result_fuzzer.cc ../planted_unit.cc)
target_link_libraries(result_fuzzer PRIVATE chirpgrid_check chirpgrid_synth)

add_executable(unit_fuzzer unit_fuzzer.cc)
target_link_libraries(unit_fuzzer PRIVATE chirpgrid_formats chirpgrid_search)

foreach(fuzzer result_fuzzer unit_fuzzer)
  target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
endforeach()

set(recording_formats wav sigmf sigmf_archive guppi dada vdif sigproc)
set(containers kWav kSigmf kSigmfArchive kGuppi kDada kVdif kSigproc)
foreach(format container IN ZIP_LISTS recording_formats containers)
  add_executable(${format}_fuzzer recording_fuzzer.cc)
  target_compile_definitions(${format}_fuzzer PRIVATE CHIRPGRID_FUZZED=${container})
  target_link_libraries(${format}_fuzzer PRIVATE chirpgrid_random_recordings)
  target_link_options(${format}_fuzzer PRIVATE -fsanitize=fuzzer)
endforeach()
