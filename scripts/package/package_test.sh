#!/usr/bin/env bash
# Makes the archive, unpacks it elsewhere, and uses it: the programs, then the example of find_package.
# Arguments: the build folder, the compiler, the planted-fault library, and 1 if libraries are bundled.
set -euo pipefail
build=$1 compiler=$2 planted=$3 bundled=$4
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
trap 'echo "failed at line $LINENO: $BASH_COMMAND" >&2' ERR
cd "$scratch"

status_of() { "$@" >output 2>&1 && echo 0 || echo $?; }

cpack --config "$build/CPackConfig.cmake" -B "$scratch"
prefix="$scratch/another place"
mkdir "$prefix"
tar -xf diffdnn-*.tar.gz -C "$prefix" --strip-components=1

if ((bundled)); then
  # Whatever is loaded comes from the archive, or is part of glibc.
  env -u LD_LIBRARY_PATH ldd "$prefix"/bin/* "$prefix/lib/diffdnn/libdnnl.so.3" >loaded
  grep '=>' loaded | grep -vF "=> $prefix/" | grep -vE '^\s*lib(c|m|dl|rt|pthread)\.so' && false
  readelf -d "$prefix"/bin/* | grep -E 'R(UN)?PATH' | grep -vF "[\$ORIGIN/../lib/diffdnn]" && false
  "$prefix/bin/diffdnn" info | grep -F "$prefix/lib/diffdnn/libdnnl.so.3"
  grep -q 'Apache License' "$prefix/share/doc/diffdnn/licenses/onednn/LICENSE"
  grep -q '^libstdcxx .*GCC-exception' "$prefix/share/doc/diffdnn/licenses/README"
fi

# A campaign gives 1 for a new bug, which this CPU may well expose.
status=$(status_of env -i "$prefix/bin/diffdnn" fuzz --time 2s --jobs 1 --driver binary --isa native)
cat output
((status <= 1))
test -s diffdnn-out/summary.json

cmake -S "$prefix/share/doc/diffdnn/example" -B example -G Ninja -DCMAKE_CXX_COMPILER="$compiler" \
  -DCMAKE_PREFIX_PATH="$prefix"
cmake --build example
example/my-properties --line '--matmul 2x3:3x4' | grep 'Held for 1 cases'
status=$(DIFFDNN_PLANTED='crash src.0>=2' RC_PARAMS=seed=1 status_of example/my-properties --lib "$planted")
cat output
((status == 1))
grep -q '^Replay:' output

# The example takes its known bugs from where the prefix is now.
mkdir -p "$prefix/share/diffdnn/corpus/bugs"
echo nonsense >"$prefix/share/diffdnn/corpus/bugs/broken.txt"
for program in example/my-properties "$prefix/bin/diffdnn-properties"; do
  (($(status_of "$program" --gtest_list_tests) == 2))
  grep -F broken.txt output
done
