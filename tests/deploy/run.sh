#!/usr/bin/env bash
# usage: run.sh BUILD_FOLDER [PYTEST FLAG...]
# Runs tests of this folder against a finished build.
set -euo pipefail

CHIRPGRID_BUILD_DIR=$(realpath "$1")
shift
export CHIRPGRID_BUILD_DIR PATH=$PATH:/usr/sbin:/sbin
exec /usr/bin/python3 -B -m pytest -c "$(dirname "$(realpath "$0")")/pytest.ini" "$@"
