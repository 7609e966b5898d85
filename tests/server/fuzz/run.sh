#!/usr/bin/env bash
# Builds the fuzzers with clang and its sanitizers in build-fuzz/, and runs each for a while.
#   tests/server/fuzz/run.sh [SECONDS]
# Debian and Ubuntu packages: clang libclang-rt-dev
set -euo pipefail
cd "$(dirname "$0")/../../.."

seconds=${1:-60}
formats=(wav sigmf sigmf_archive guppi dada vdif sigproc)
cmake -S . -B build-fuzz -G Ninja -DCHIRPGRID_CUDA=OFF -DCHIRPGRID_FUZZERS=ON \
  -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
  -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
  -DCMAKE_CXX_FLAGS="-g1 -fsanitize=fuzzer-no-link,address,undefined,float-cast-overflow -fno-sanitize-recover=all"
sed -i "s/ -fcx-limited-range//" build-fuzz/build.ninja  # Clang 14 refuses this flag.
cmake --build build-fuzz --target result_fuzzer unit_fuzzer "${formats[@]/%/_fuzzer}"

cd build-fuzz
mkdir -p corpus/result corpus/unit
bin/result_fuzzer -max_total_time="$seconds" -timeout=20 -max_len=64 -len_control=0 corpus/result
bin/unit_fuzzer -max_total_time="$seconds" -timeout=20 corpus/unit ../tests/server/fuzz/units
for format in "${formats[@]}"; do
  mkdir -p "corpus/$format"
  "bin/${format}_fuzzer" -max_total_time="$seconds" -timeout=20 -malloc_limit_mb=256 \
    -max_len=16384 -len_control=0 "corpus/$format"
done
