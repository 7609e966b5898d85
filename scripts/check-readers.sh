#!/usr/bin/env bash
# usage: check-readers.sh BUILD_FOLDER [PYTEST FLAG...]
# Compares the readers of VDIF, DADA and HDF5 with the Python packages baseband and h5py, which it
# installs from PyPI.
set -euo pipefail

scripts=$(dirname "$(realpath "$0")")
build_dir=$(realpath "$1")
shift
cmake --build "$build_dir" --target dump_recording
tools=$("$scripts/python-tools.sh" "$scripts/check-readers.txt")
export DUMP_RECORDING=$build_dir/bin/dump_recording PYTHONDONTWRITEBYTECODE=1
exec "$tools/pytest" -p no:cacheprovider "$scripts/../tests/workunits/recordings/peers" "$@"
