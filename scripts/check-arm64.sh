#!/usr/bin/env bash
# usage: check-arm64.sh BUILD_FOLDER [FOLDER]
# Cross-builds the client for arm64 Linux, and has it search SETI@home's quick units under qemu-user.
# BUILD_FOLDER is a finished build for this machine, which judges the results. It needs Debian, and
# keeps its files in FOLDER (default: build-arm64).
set -euo pipefail

root=$(dirname "$(dirname "$(realpath "$0")")")
compare=$(realpath "$1")/bin/compare_sah_for_tests
folder=$(realpath -m "${2:-$root/build-arm64}")
quick=${CHIRPGRID_TEST_DATA:-$root/../shared/data}/seti/quick
[[ -d $quick ]] || { echo "$quick is missing: set CHIRPGRID_TEST_DATA" >&2 && exit 1; }

"$root/scripts/install-packages.sh" arm64
[[ -d $folder/sysroot ]] || "$root/scripts/make-arm64-sysroot.sh" "$folder/sysroot"
cmake -S "$root" -B "$folder" --preset arm64 -DCMAKE_SYSROOT="$folder/sysroot"
cmake --build "$folder" --target chirpgrid_programs

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export XDG_CONFIG_HOME=$work
# The Raspberry Pi 4's core, which has none of the later extensions.
gpuclient=(qemu-aarch64 -cpu cortex-a72 -L "$folder/sysroot" "$folder/bin/gpuclient")
for unit in "$quick"/*.wu; do
  "${gpuclient[@]}" analyze "$unit" --device cpu --output "$work/result.sah" >/dev/null
  "$compare" "${unit%.wu}.expected.sah" "$work/result.sah"
done
# Its known-answer run covers the tone search too.
"${gpuclient[@]}" doctor --device cpu --data-dir "$work/client"
