#!/usr/bin/env bash
# Sets up, builds, and fuzzes. Arguments are those of `diffdnn fuzz`.
set -euo pipefail
scripts=$(dirname "$0")
"$scripts/build.sh" diffdnn
exec "$scripts/../build/diffdnn" fuzz "$@"
