#!/usr/bin/env bash
# usage: check-release.sh BUILD_FOLDER [PYTEST FLAG...]
# Runs all of tests/deploy against a finished build, with the tests that are too slow for CI. It
# needs root. With no flags, it also runs check-readers.sh, check-new-libraries.sh and
# check-arm64.sh.
# Example: check-release.sh build -k fleet
set -euo pipefail

root=$(dirname "$(dirname "$(realpath "$0")")")
build_dir=$1
shift
for step in test ci deb release; do "$root/scripts/install-packages.sh" "$step"; done
if (($# == 0)); then
  "$root/scripts/check-readers.sh" "$build_dir"
  "$root/scripts/check-new-libraries.sh"
  "$root/scripts/check-arm64.sh" "$build_dir"
fi
exec "$root/tests/deploy/run.sh" "$build_dir" "$root/tests/deploy" "$@"
