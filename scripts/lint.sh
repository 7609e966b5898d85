#!/usr/bin/env bash
# usage: lint.sh [TARGET...]
# Checks the layout of all C++, CUDA, OpenCL and protobuf code, and all shell and Python scripts, then runs
# clang-tidy on these CMake targets, or on all. Any warning fails.
set -euo pipefail

cd "$(dirname "$(realpath "$0")")/.."
scripts/install-packages.sh build
scripts/install-packages.sh lint

files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

# The lint preset joins each target's sources into one, so that clang-tidy parses the libraries'
# headers once a target and not once a file. It cannot parse .cu files, which get nvcc's warnings.
tidy_sources() {
  local IFS='|'
  awk -F'"' -v target="CMakeFiles/(${*:-[^/]+})[.]dir/" '
    $2 == "command" { wanted = $0 ~ target }
    $2 == "file" && wanted && $4 !~ /[.](cu|pb[.]cc)$/ { print $4 }
  ' build-lint/compile_commands.json | sort -u
}

status=0
files '*.cc' '*.h' '*.cl' '*.cu' '*.cuh' '*.proto' | xargs -0 clang-format --dry-run --Werror || status=1
files run .ci/run '*.sh' | xargs -0 shellcheck || status=1
scripts/lint-python.sh || status=1

cmake --preset lint >/dev/null
cmake --build build-lint --target chirpgrid_generated_sources >/dev/null
sed -i "s/ -fcx-limited-range//" build-lint/compile_commands.json  # Clang 14 refuses this flag.
sources=$(tidy_sources "$@")
if [[ -z $sources ]]; then
  echo "No such target: $*" >&2
  exit 2
fi
xargs -d '\n' -n 1 -P "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
  clang-tidy -p build-lint --quiet <<<"$sources" 2> >(grep -v 'warnings\? generated' >&2) || status=1
exit "$status"
