#!/usr/bin/env bash
# usage: check-new-libraries.sh [FOLDER]
# Builds the programs against the newest gRPC, protobuf, Abseil, fmt and spdlog of conda-forge, and
# has a client search a made-up unit for a server, over TLS. It needs micromamba, and keeps its files
# in FOLDER (default: build-new-libraries).
set -euo pipefail

root=$(dirname "$(dirname "$(realpath "$0")")")
folder=$(realpath -m "${1:-$root/build-new-libraries}")
libraries=$folder/libraries
bin=$folder/build/bin

# Without a floor for spdlog, the solver pairs the newest fmt with one that predates it.
[[ -d $libraries/conda-meta ]] || micromamba create --yes --prefix "$libraries" \
  --override-channels --channel conda-forge libgrpc libprotobuf fmt 'spdlog>=1.15'
# They need the newer libstdc++ that lies with them. CMake takes a folder that is given with -L for
# one of the system's, and so leaves it out of the programs' own search path.
cmake -S "$root" -B "$folder/build" --preset release -DCHIRPGRID_CUDA=OFF -DCHIRPGRID_TESTS=OFF \
  -DCMAKE_BUILD_TYPE=None -DCMAKE_PREFIX_PATH="$libraries" \
  -DCMAKE_EXE_LINKER_FLAGS="-L$libraries/lib -Wl,-rpath,$libraries/lib"
cmake --build "$folder/build" --target chirpgrid_programs

work=$(mktemp -d)
trap 'kill ${server:-} 2>/dev/null; wait; rm -rf "$work"' EXIT
export XDG_CONFIG_HOME=$work
"$bin/chirpgrid-planted" write "$work/units"
"$bin/gpuserver" add "$work/units" --data-dir "$work/server"
"$bin/gpuserver" --data-dir "$work/server" --listen 127.0.0.1:0 --http 127.0.0.1:0 2>"$work/log" &
server=$!
until grep -q 'listening on' "$work/log"; do
  kill -0 "$server" || { cat "$work/log" >&2 && exit 1; }
  sleep 0.2
done

pin=$(openssl x509 -in "$work/server/tls.pem" -outform der | sha256sum | cut -c1-64)
timeout 1800 "$bin/gpuclient" --data-dir "$work/client" --device cpu --exit-when-idle \
  --server "$(sed -n 's/.*listening on //p' "$work/log")#sha256=$pin"
"$bin/gpuserver" export --format json --data-dir "$work/server" >"$work/signals.json"
"$bin/chirpgrid-planted" compare "$work/signals.json"
for page in openapi.json signals; do
  curl --fail --silent --show-error --noproxy '*' --output /dev/null \
    "$(sed -n 's/.*the site is at //p' "$work/log")api/v1/$page"
done
