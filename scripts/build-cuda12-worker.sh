#!/usr/bin/env bash
# usage: build-cuda12-worker.sh BUILD_FOLDER [CMAKE FLAG...]
# Adds gpuclient-cuda12 to a build, for the cards and drivers that CUDA 13 has left behind. The
# toolkit is in CHIRPGRID_CUDA12 or /usr/local/cuda-12, or else micromamba fetches conda-forge's.
set -euo pipefail

root=$(dirname "$(dirname "$(realpath "$0")")")
build_dir=$(realpath "$1")
shift

configure() {
  local toolkit=${CHIRPGRID_CUDA12:-/usr/local/cuda-12}
  if [[ ! -e $toolkit/bin/nvcc && -z ${CHIRPGRID_CUDA12:-} ]]; then
    toolkit=$build_dir/cuda12-toolkit
  fi
  if [[ ! -e $toolkit/bin/nvcc ]]; then
    if ! command -v micromamba >/dev/null; then
      echo "There is no CUDA 12 toolkit. Name its folder in CHIRPGRID_CUDA12, or install" \
        "micromamba, which can fetch one." >&2
      exit 1
    fi
    micromamba create --yes --quiet --prefix "$toolkit" --override-channels --channel conda-forge \
      cuda-version=12.4 cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static libcufft-dev
  fi
  if ! "$toolkit/bin/nvcc" --version | grep 'release 12[.][4-9]' >/dev/null; then
    echo "$toolkit is not a CUDA toolkit from 12.4 to 12.9" >&2
    exit 1
  fi
  CUDACXX=$toolkit/bin/nvcc cmake -S "$root" -B "$build_dir/cuda12" --preset release \
    -DCHIRPGRID_CUDA_ARCHITECTURES=all -DCHIRPGRID_TESTS=OFF "$@"
}

# A CMake build has one CUDA compiler, so this worker has a build of its own.
if [[ ! -e $build_dir/cuda12/build.ninja || $# -gt 0 ]]; then configure "$@"; fi
cmake --build "$build_dir/cuda12" --target gpuclient-cuda
install -D "$build_dir/cuda12/bin/gpuclient-cuda" "$build_dir/bin/gpuclient-cuda12"
