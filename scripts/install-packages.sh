#!/usr/bin/env bash
# usage: install-packages.sh STEP
# Installs those of the step's packages in packages.txt that are missing.
set -euo pipefail

mapfile -t wanted < <(awk -v step="$1" '$1 == step { print $2 }' "$(dirname "$0")/packages.txt")

if ! command -v apt-get >/dev/null; then
  echo "This system has no apt. It needs its own equivalents of: ${wanted[*]}" >&2
  exit 0
fi

missing=()
for package in "${wanted[@]}"; do
  status=$(dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>/dev/null || true)
  grep -qx installed <<<"$status" || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 -qq)
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "Packages are missing, and there is no sudo. As root, run:" >&2
    echo "  apt-get update && apt-get install ${missing[*]}" >&2
    exit 1
  fi
  apt=(sudo "${apt[@]}")
fi

echo "Installing ${missing[*]}" >&2
# One broken third-party source fails the update, and need not stop the install.
"${apt[@]}" update >&2 || true
"${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >&2
