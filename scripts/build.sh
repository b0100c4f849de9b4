#!/usr/bin/env bash
# Sets up and builds. Arguments are CMake targets; the default is both programs.
set -euo pipefail
# shellcheck source=scripts/environment.sh
source "$(dirname "$0")/environment.sh"

if [[ ! -f $root/build/build.ninja ]]; then
  cmake -S "$root" -B "$root/build" -G Ninja --log-level=WARNING \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_COMPILE_WARNING_AS_ERROR=ON >&2
fi
cmake --build "$root/build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${@:-all}" >&2
