#!/usr/bin/env bash
# usage: sanitize.sh address|thread [CTEST FLAG...]
# Builds without CUDA and runs the tests under AddressSanitizer and UndefinedBehaviorSanitizer, or
# under ThreadSanitizer. A report fails the run even if it came from a program that a test killed.
set -euo pipefail

root=$(dirname "$(dirname "$(realpath "$0")")")
case ${1:-} in
  address) export CHIRPGRID_PRESET=sanitize ;;
  thread) export CHIRPGRID_PRESET=sanitize-threads ;;
  *)
    sed -n 's/^# usage/usage/p' "$0" >&2
    exit 2
    ;;
esac
shift
export CHIRPGRID_BUILD_DIR=${CHIRPGRID_BUILD_DIR:-$root/build-$CHIRPGRID_PRESET}

reports=$(realpath -m "$CHIRPGRID_BUILD_DIR/reports")
rm -rf "$reports"
mkdir -p "$reports"
export ASAN_OPTIONS="log_path='$reports/address':detect_stack_use_after_return=1:${ASAN_OPTIONS:-}"
export UBSAN_OPTIONS="log_path='$reports/undefined':print_stacktrace=1:${UBSAN_OPTIONS:-}"
export TSAN_OPTIONS="log_path='$reports/thread':suppressions='$root/tests/sanitize/suppressions.txt':${TSAN_OPTIONS:-}"

# GCC 12's sanitizers crash where a newer kernel puts libraries at random.
status=0
setarch --addr-no-randomize "$root/run" test --label-exclude deploy "$@" || status=$?
# The check for leaks says only this if a test kills the program while it exits.
find "$reports" -type f ! -exec grep -qv '==Unable to get registers from thread' {} \; -delete
if compgen -G "$reports/*" >/dev/null; then
  grep -h -e '^SUMMARY' -e 'runtime error' "$reports"/* | sort | uniq -c | sort -rn >&2 || true
  echo "The sanitizer's reports are in $reports" >&2
  exit 1
fi
exit "$status"
