#!/usr/bin/env bash
# usage: make-tarball.sh BUILD_FOLDER [OUTPUT_FOLDER]
# Packs the programs, their libraries and cuFFT, by default into BUILD_FOLDER/packages. A rig needs
# nothing else but its GPU's driver.
set -euo pipefail

root=$(dirname "$(dirname "$(realpath "$0")")")
build_dir=$(realpath "$1")
output=$(realpath -m "${2:-$build_dir/packages}")
name=chirpgrid-$("$build_dir/bin/gpuclient" --version | cut -d ' ' -f 2)-linux-$(uname -m)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$root/scripts/bundle.sh" "$build_dir" "$work/$name" --for-rigs >/dev/null
for side in client server; do
  cmake --install "$build_dir" --component "$side" --prefix "$work/installed" >/dev/null
done
cp -r "$work/installed/share" "$root/README.md" "$work/$name/"

mkdir -p "$output"
tar --create --use-compress-program 'gzip -1' --owner 0 --group 0 --file "$output/$name.tar.gz" \
  -C "$work" "$name"
echo "$output/$name.tar.gz"
