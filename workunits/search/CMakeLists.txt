# The plan stands alone, so that the CUDA worker links it and not FFTW.
chirpgrid_library(chirpgrid_plan OPTIMIZED
  SOURCES beam.cc folds.cc limits.cc plan.cc
  PUBLIC chirpgrid_proto
  PRIVATE fmt::fmt)

chirpgrid_library(chirpgrid_search OPTIMIZED
  SOURCES cell_table.cc confirm.cc dechirp.cc detection.cc fft.cc fft_split.cc findings.cc
    gaussians.cc judge.cc pair_powers.cc peaks.cc prepared_unit.cc pulses.cc screening_checks.cc
    skirts.cc triplets.cc
  PUBLIC chirpgrid_plan
  PRIVATE fmt::fmt PkgConfig::FFTW PkgConfig::FFTW_FLOAT PkgConfig::HIGHWAY Threads::Threads)

chirpgrid_library(chirpgrid_check OPTIMIZED
  SOURCES audit.cc audit_screen.cc recheck.cc recheck_dispute.cc recheck_record.cc
    spectrum_scan.cc
  PUBLIC chirpgrid_search
  PRIVATE fmt::fmt PkgConfig::HIGHWAY)

# These include themselves, once for each instruction set that is left.
set_source_files_properties(dechirp.cc fft_split.cc spectrum_scan.cc PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_DEFINITIONS
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
