#!/usr/bin/env bash
# Measures CPU time, children included: diffdnn beside benchdnn on the same cases, then each command.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C OMP_NUM_THREADS=1

usage() {
  cat >&2 <<'TEXT'
usage: scripts/benchmark.sh [--sample N] [--scale N] [--build DIR] [BENCHDNN DRIVER=BATCH...]
  DRIVER=BATCH  a batch file and its driver, such as conv=inputs/conv/test_conv_ci
  --sample N    take at most N cases of each file, always the same ones (1000)
  --scale N     time each command on N and on 10 N cases (1000); 0 leaves this out
  --build DIR   where the programs are; by default they are built first
TEXT
  exit 2
}

sample=1000 scale=1000 build=
while [[ ${1:-} == -* ]]; do
  case $1:${2:-} in
    --sample:[1-9]*) sample=$2 ;;
    --scale:[0-9]*) scale=$2 ;;
    --build:?*) build=$2 ;;
    *) usage ;;
  esac
  shift 2
done
[[ $sample$scale =~ ^[0-9]+$ && $# -ne 1 ]] || usage
if [[ -z $build ]]; then
  "$(dirname "$0")/build.sh"
  build=$(dirname "$0")/../build
fi
diffdnn=$build/diffdnn
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Runs a command with its output in $work/out, and prints its CPU seconds. Status 1 only means a finding.
cpu_seconds() {
  local TIMEFORMAT='%3U %3S' status=0
  { time "$@" >"$work/out" 2>"$work/err" || status=$?; } 2>"$work/time"
  if ((status > 1)); then
    echo "$* ended with status $status:" >&2
    tail -n 3 "$work/out" "$work/err" >&2
    return 1
  fi
  awk 'END { printf "%.3f", $1 + $2 }' "$work/time"
}

# Prints the lines of a file that have this verdict on the dispatched implementation.
lines_that() { { "$diffdnn" run --first-impl "$2" || (($? == 1)); } | sed -n "s/^$1: //p"; }

# Prints the file, and then the checked cases and the CPU seconds of benchdnn and of diffdnn.
race() {
  local benchdnn=$1 driver=${2%%=*} file=${2#*=} ours theirs checked
  [[ $2 == *=* ]] || usage
  "$diffdnn" run --list "--$driver" "--batch=$file" |
    shuf -n "$sample" --random-source="$library" >"$work/sample"
  # A failing case may end benchdnn, and a skipped one would cost diffdnn nothing.
  lines_that pass "$work/sample" | sed "s/^.* benchdnn --$driver /--reset /" >"$work/batch"
  ours=$(cpu_seconds "$diffdnn" run --first-impl "--$driver" "--batch=$work/batch")
  theirs=$(LD_PRELOAD=$library cpu_seconds "$benchdnn" "--$driver" "--batch=$work/batch")
  checked=$(awk -F '[: ]' '/^tests:/ { print $2 - $6 - $10 - $12 }' "$work/out")
  printf '%s\t%s\t%s\t%s\t%s\n' "${file##*/}" "${checked:?benchdnn stopped early on $file}" "$theirs" \
    "$(wc -l <"$work/batch")" "$ours"
}

compare() {
  local benchdnn=$1 batch
  shift
  for batch; do race "$benchdnn" "$batch"; done | awk -F '\t' '
    BEGIN { printf "%-32s %15s %8s %15s %8s %7s\n", "batch file", "benchdnn cases", "CPU s", "diffdnn cases", "CPU s", "ratio" }
    $2 == 0 { printf "%-32s benchdnn checks none of its cases\n", $1; next }
    { ratio = ($4 / $5) / ($2 / $3); logs += log(ratio); ++files
      printf "%-32s %15d %8.3f %15d %8.3f %6.2fx\n", $1, $2, $3, $4, $5, ratio; fflush() }
    END { if (files) printf "%-82s %6.2fx\n\n", "geometric mean of the ratios of cases per CPU second", exp(logs / files) }'
}

row() {
  local seconds
  seconds=$(cpu_seconds "${@:2}")
  printf '%-48s %8s\n' "$1" "$seconds"
}

time_commands() {
  local count
  printf '%-48s %8s\n' command 'CPU s'
  row 'start-up (--version)' "$diffdnn" --version
  row 'info' "$diffdnn" info
  row 'run, one small line' "$diffdnn" run --conv ic3ih5oc4kh3
  row 'replay, the shipped corpus' "$diffdnn" replay
  for count in "$scale" $((10 * scale)); do
    row "gen, $count cases" "$diffdnn" gen --count "$count"
    mv "$work/out" "$work/lines"
    row "run --list, $count cases" "$diffdnn" run --list "$work/lines"
    row "run --first-impl, $count cases" "$diffdnn" run --first-impl "$work/lines"
    sed -n 's/^fail: //p' "$work/out" >"$work/failing"
    row "run, $count cases" "$diffdnn" run "$work/lines"
    if [[ -s $work/failing ]]; then
      row "shrink, $(wc -l <"$work/failing") failing cases" "$diffdnn" shrink --first-impl --corpus none "$work/failing"
    fi
    row "fuzz, $((count / 500 + 1)) s" "$diffdnn" fuzz --jobs 1 --seed 1 --corpus none --time $((count / 500 + 1)) \
      --out "$work/campaign$count"
    row 'report, of that campaign' "$diffdnn" report --out "$work/report$count" "$work/campaign$count"
    row "properties, $((count / 100 + 1)) cases each" \
      env RC_PARAMS="seed=1 max_success=$((count / 100 + 1))" "$build/diffdnn-properties"
  done
}

"$diffdnn" info >"$work/info"
grep -E '^(library|version|CPU) ' "$work/info"
echo
library=$(sed -n 's/^library  *//p' "$work/info")
if (($# > 0)); then compare "$@"; fi
if ((scale > 0)); then time_commands; fi
