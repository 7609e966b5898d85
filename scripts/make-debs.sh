#!/usr/bin/env bash
# usage: make-debs.sh BUILD_FOLDER [OUTPUT_FOLDER]
# Packs a finished build as Debian packages, by default into BUILD_FOLDER/packages. The server and each
# CUDA worker get one if they were built. DEB_REVISION, such as +2, is put after the version.
set -euo pipefail

root=$(dirname "$(dirname "$(realpath "$0")")")
BUILD_DIR=$(realpath "$1")
output=$(realpath -m "${2:-$BUILD_DIR/packages}")
version=$("$BUILD_DIR/bin/gpuclient" --version | cut -d ' ' -f 2)${DEB_REVISION:-}

COMPONENTS=client
if [[ -e $BUILD_DIR/bin/gpuserver ]]; then COMPONENTS+=" server"; fi
for worker in cuda cuda12; do
  if [[ -e $BUILD_DIR/bin/gpuclient-$worker ]]; then COMPONENTS+=" $worker"; fi
done
export BUILD_DIR COMPONENTS

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/chirpgrid" "$output"
cd "$work/chirpgrid"
cp -r "$root/deploy/debian" .
cat "$root/LICENSE" >>debian/copyright
cat >debian/changelog <<END
chirpgrid ($version) stable; urgency=medium

  * Build version $version.

 -- $(sed -n 's/^Maintainer: //p' debian/control)  $(date -R -r "$BUILD_DIR/bin/gpuclient")
END

dpkg-buildpackage --build=binary --no-sign --no-pre-clean --jobs=1 >"$work/log" 2>&1 || {
  cat "$work/log" >&2
  exit 1
}
for package in "$work"/*.deb; do
  mv "$package" "$output/"
  echo "$output/${package##*/}"
done
