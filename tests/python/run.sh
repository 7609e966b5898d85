#!/usr/bin/env bash
# usage: run.sh PROGRAMS_FOLDER [PYTEST FLAG...]
# Builds the package's wheel, installs it outside the checkout, and tests it there.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
programs=$(realpath "$1")
shift
tools=$("$here/../../scripts/python-tools.sh" "$here/requirements.txt")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
# The tests start Python many times, and pandas takes seconds to compile.
unset PYTHONDONTWRITEBYTECODE
export PYTHONPYCACHEPREFIX=$tools/../bytecode

pip=("$tools/pip" --quiet --disable-pip-version-check)
"${pip[@]}" wheel --no-deps --no-index --no-build-isolation "$here/../../python"
"${pip[@]}" install --no-deps --no-index --root-user-action=ignore --target site chirpgrid-*.whl
PATH=$programs:$tools:$PATH PYTHONPATH=$scratch/site \
  "$tools/python" -m pytest -q -rs -p no:cacheprovider --basetemp "$scratch/tests" "$here" "$@"
