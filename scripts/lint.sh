#!/usr/bin/env bash
# Runs clang-format, clang-tidy and shellcheck on the named files, or on every tracked file.
set -euo pipefail
# shellcheck source=scripts/environment.sh
source "$(dirname "$0")/environment.sh"
cd "$root"

files() { git ls-files -- "${@}" | grep -E "$pattern" || true; }

pattern='\.[ch]pp$'
files "$@" | xargs -r clang-format --dry-run --Werror
pattern='\.(sh|sbatch)$|^\.ci/run$'
files "$@" | xargs -r shellcheck --external-sources

# clang cannot read GCC's precompiled headers, so it gets compile commands of its own.
cmake -S . -B build/lint -G Ninja --log-level=WARNING \
  -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON >/dev/null
pattern='\.cpp$'
files "$@" | xargs -r -n 1 -P "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" clang-tidy -p build/lint --quiet \
  --extra-arg="--gcc-toolchain=$prefix" --extra-arg="--sysroot=$("$CXX" -print-sysroot)" \
  --extra-arg="--target=$("$CXX" -dumpmachine)" --extra-arg="-isystem$prefix/include"
