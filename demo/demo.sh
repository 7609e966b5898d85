#!/usr/bin/env bash
# usage: chirpgrid-demo [ARGUMENTS OF gpuserver add]
# Runs a server and a client on loopback, in a temporary folder, until their units are searched.
set -euo pipefail

bin=$(dirname "$(realpath "$0")")
if [[ ${1:-} =~ ^(-h|--help)$ ]]; then
  sed -n '2,3s/^# //p' "$0"
  exit 0
fi
work=$(mktemp -d -t chirpgrid-demo.XXXXXX)

# Of the user's own settings, only the choice of device has a part in this.
export XDG_CONFIG_HOME=$work/config
for variable in "${!CHIRPGRID_@}"; do
  [[ $variable =~ ^CHIRPGRID_(DEVICE|THREADS)$ ]] || unset "$variable"
done

project=seti-like
previous=
for argument in "$@"; do
  if [[ $previous == --project || $argument == --project=* ]]; then project=${argument#--project=}; fi
  previous=$argument
done

clean_up() {
  local job
  for job in $(jobs -p); do kill "$job" 2>/dev/null || true; done
  wait
  rm -rf "$work"
}
trap clean_up EXIT

heading() { printf '\n== %s\n' "$1"; }
gpuserver() { "$bin/gpuserver" "$@" --data-dir "$work/server"; }

# Sets `address`. The system chooses the port, so that a real server can go on running.
start_server() {
  : >"$work/server.log"
  "$bin/gpuserver" --data-dir "$work/server" --listen 127.0.0.1:0 2>>"$work/server.log" >&2 &
  local server=$!
  until address=$(grep -m 1 -oP 'listening on \K127\.0\.0\.1:\d+' "$work/server.log"); do
    if ! kill -0 "$server" 2>/dev/null; then
      cat "$work/server.log" >&2
      exit 1
    fi
    sleep 0.1
  done
}

start_server
heading "Adding units to the server on $address"
if (($# == 0)); then
  "$bin/chirpgrid-planted" write "$work/units"
  gpuserver add "$work/units"
else
  gpuserver add "$@"
fi

heading "Searching"
"$bin/gpuclient" --project "$project" --server "$address" --name demo --data-dir "$work/client" \
  --exit-when-idle &
wait $!

all_found=true
if (($# == 0)); then
  heading "Planted against found"
  gpuserver export --format json >"$work/signals.json"
  "$bin/chirpgrid-planted" compare "$work/signals.json" || all_found=false
fi
heading "Status"
gpuserver status
heading "Leaderboard"
gpuserver leaderboard
if (($# > 0)); then
  heading "The strongest signals"
  gpuserver export --format table --limit 20
fi
"$all_found"
