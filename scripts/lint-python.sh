#!/usr/bin/env bash
# usage: lint-python.sh
# Checks all Python with ruff and mypy, by the rules in pyproject.toml.
set -euo pipefail

cd "$(dirname "$(realpath "$0")")/.."
scripts/install-packages.sh lint
tools=$(scripts/python-tools.sh)
mapfile -t files < <(git ls-files --cached --others --exclude-standard -- '*.py')
((${#files[@]} > 0)) || exit 0

status=0
"$tools/ruff" format --quiet --diff "${files[@]}" || status=1
"$tools/ruff" check --quiet "${files[@]}" || status=1
# Scripts import their neighbours, so each folder is a program of its own.
while read -r folder; do
  "$tools/mypy" --no-error-summary "$folder"/*.py || status=1
done < <(dirname "${files[@]}" | sort -u | grep -vx -e python/chirpgrid -e tests/python)
# The package is typed, so it is checked against its libraries' own types. Its tests are not
# checked, since a DataFrame's columns have no types.
libraries=$(scripts/python-tools.sh tests/python/requirements.txt)
"$tools/mypy" --no-error-summary --python-executable "$libraries/python" python/chirpgrid || status=1
exit "$status"
