#!/usr/bin/env bash
# Sets up, builds, and runs the tests. Arguments are those of ctest.
set -euo pipefail
# shellcheck source=scripts/environment.sh
source "$(dirname "$0")/environment.sh"

"$root/scripts/build.sh" all tests
ctest --test-dir "$root/build" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
