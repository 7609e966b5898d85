#!/usr/bin/env bash
# usage: python-tools.sh [LIST]
# Installs the list (default: python-tools.txt) from PyPI into the user's cache, once, and prints the
# programs' folder.
set -euo pipefail

list=${1:-$(dirname "$(realpath "$0")")/python-tools.txt}
venv=${XDG_CACHE_HOME:-$HOME/.cache}/chirpgrid/python-tools-$(sha256sum "$list" | cut -c 1-12)

mkdir -p "$venv"
exec 3<"$venv"
flock 3
if [[ ! -e $venv/complete ]]; then
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile -r "$list"
  touch "$venv/complete"
fi >&2
echo "$venv/bin"
