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

as_root=()
apt=(env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 -qq)
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "Packages are missing, and there is no sudo. As root, run:" >&2
    echo "  apt-get update && apt-get install ${missing[*]}" >&2
    exit 1
  fi
  as_root=(sudo)
fi

# Debian would start these and keep them running, and some listen on the network or call out. The
# tests start copies of their own.
services=()
for package in "${missing[@]}"; do
  if [[ $package =~ ^(boinc-client|munge|nginx|prometheus|slurmctld|slurmd)$ ]]; then
    services+=("$package.service")
  fi
done
if [[ -d /run/systemd/system ]] && ((${#services[@]} > 0)); then
  "${as_root[@]}" systemctl --quiet --runtime mask "${services[@]}"
  leave_services_off() {
    "${as_root[@]}" systemctl --quiet --runtime unmask "${services[@]}"
    "${as_root[@]}" systemctl --quiet disable "${services[@]}"
  }
  trap leave_services_off EXIT
fi

echo "Installing ${missing[*]}" >&2
# One broken third-party source fails the update, and need not stop the install.
"${as_root[@]}" "${apt[@]}" update >&2 || true
"${as_root[@]}" "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >&2
