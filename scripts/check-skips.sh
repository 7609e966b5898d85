#!/usr/bin/env bash
# usage: check-skips.sh BUILD_FOLDER
# Fails if a test in the folder's last run of CTest skipped for any reason but "no GPU". It reads
# the tests' own output, since CTest does not see a skip inside a run of pytest.
set -euo pipefail

awk '
  function refuse(reason) { print test " skipped: " reason; refused = 1 }
  /^[0-9]+\/[0-9]+ Test: / { test = $3 }
  /: Skipped$/ { getline; if ($0 !~ /no GPU/) refuse($0) }  # GoogleTest gives the reason next.
  /^SKIPPED \[/ && !/no GPU/ || /No module named pytest/ { refuse($0) }
  END {
    if (test == "") print "No test has run"
    exit refused || test == ""
  }
' "$1/Testing/Temporary/LastTest.log" >&2
