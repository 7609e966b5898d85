#!/usr/bin/env bash
# usage: bundle.sh BUILD_FOLDER DIST_FOLDER [--with-cufft|--for-rigs]
# Copies the programs, the tests and their libraries into a folder that runs from anywhere.
# --for-rigs leaves the tests out, and takes cuFFT if the build has a CUDA worker.
set -euo pipefail

root=$(dirname "$(dirname "$(realpath "$0")")")
build_dir=$1
dist=$2
kind=${3:-}

for_rigs='^(gpuserver|gpuclient(-probe|-cuda|-cuda12|-opencl)?|chirpgrid-(demo|planted))$'

# The C library and the driver must be the machine's own. So must the C++ library, because an OpenCL
# driver is loaded into our processes, and may need a newer one than ours.
left_out='^(lib(c|stdc\+\+|gcc_s|m|mvec|dl|rt|pthread|resolv|cuda|nvidia-ml)\.so|ld-linux)'
if [[ -z $kind ]]; then
  left_out+='|^lib(cufft|nvJitLink)\.so'
elif [[ $kind == --with-cufft && ! -e $build_dir/bin/gpuclient-cuda ]]; then
  echo "--with-cufft needs a build with CUDA, and no CUDA compiler was found" >&2
  exit 1
fi

copy_libraries() {
  local libraries name arrow path
  libraries=$(ldd "$1")
  while read -r name arrow path; do
    [[ $arrow == "=>" && ! $name =~ $left_out && ! -e $dist/lib/$name ]] || continue
    if [[ $path == "not found" ]]; then
      echo "$1 needs $name, which is not on this machine" >&2
      exit 1
    fi
    cp --dereference "${path% (0x*}" "$dist/lib/$name"
  done <<<"$libraries"
}

copy_program() {
  local copy=$dist/bin/${1##*/}
  if [[ $(head -c 2 "$1") == '#!' ]]; then
    cp "$1" "$copy"
    return
  fi
  strip -o "$copy" "$1"
  # An RPATH, unlike a RUNPATH, also serves the libraries' own libraries.
  # shellcheck disable=SC2016 # The loader expands $ORIGIN.
  patchelf --force-rpath --set-rpath '$ORIGIN/../lib:/usr/local/cuda/lib64' "$copy"
  copy_libraries "$1"
}

copy_licences() {
  local patterns=("$dist"/lib/*) package
  cat "$root/deploy/debian/copyright" "$root/LICENSE" >"$dist/licences/chirpgrid"
  command -v dpkg-query >/dev/null || return 0
  while read -r package; do
    [[ -e /usr/share/doc/$package/copyright ]] || continue
    cp "/usr/share/doc/$package/copyright" "$dist/licences/$package"
  done < <(dpkg-query --search "${patterns[@]/#"$dist"\/lib/*}" 2>/dev/null | cut -d: -f1 | sort -u)
  cp /usr/share/common-licenses/{Apache-2.0,GPL-2,GPL-3,LGPL-2.1,LGPL-3} "$dist/licences/"
}

rm -rf "$dist"
mkdir -p "$dist"/{bin,lib,licences}
for program in "$build_dir"/bin/*; do
  if [[ $kind == --for-rigs && ! ${program##*/} =~ $for_rigs ]]; then continue; fi
  if [[ -f $program && -x $program ]]; then copy_program "$program"; fi
done
[[ $kind == --for-rigs ]] || cp "$root/scripts/run-bundled-tests.sh" "$dist/run-tests"
copy_licences
echo "Made $dist ($(du -sh "$dist" | cut -f1))"
