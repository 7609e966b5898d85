#!/usr/bin/env bash
# usage: make-arm64-sysroot.sh FOLDER
# Unpacks the arm64 builds of the libraries in packages.txt into a new folder, from this machine's
# Debian mirror. apt works on lists of its own, so the machine's packages stay as they are.
set -euo pipefail

sysroot=$(realpath -m "$1")
[[ ! -e $sysroot ]] || { echo "$sysroot exists already" >&2 && exit 1; }
work=$sysroot.unfinished
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{lists,archives}/partial "$work/root"
touch "$work/status"

apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$work"
  -o Dir::State::status="$work/status" -o Dir::Cache="$work" -o APT::Sandbox::User="$(id -un)")
mapfile -t libraries < <(awk '$1 == "build" && $2 ~ /-dev$/ { print $2 }' "$(dirname "$0")/packages.txt")
"${apt[@]}" update
# gRPC's CMake files insist on its plugins, though they are not run.
"${apt[@]}" install --download-only --yes --no-install-recommends "${libraries[@]}" \
  protobuf-compiler-grpc
for package in "$work"/archives/*.deb; do dpkg-deb --extract "$package" "$work/root"; done

# An absolute link would lead to the machine's own files.
while read -r link; do
  ln -sfn --relative "$work/root$(readlink "$link")" "$link"
done < <(find "$work/root" -type l -lname '/*')
mv "$work/root" "$sysroot"
