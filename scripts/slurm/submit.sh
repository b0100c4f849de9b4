#!/usr/bin/env bash
# Submits a campaign to Slurm: a job array of shards, then a job that merges them into one report.
set -euo pipefail

refuse() {
  cat >&2 <<TEXT
$1
Usage: $0 SHARDS OUT [FUZZ OPTION]... [-- [SBATCH OPTION]...]
  $0 16 runs/monday --time 8h -- --cpus-per-task 8 --time 8:10:00
OUT must be on a file system that all nodes share. Set DIFFDNN to choose the program.
TEXT
  exit 2
}

(($# >= 2)) || refuse "Give the number of shards and the campaign's folder."
[[ $1 =~ ^[1-9][0-9]*$ ]] || refuse "'$1' is not a number of shards."
[[ $2 != -* && $2 != *\\* ]] || refuse "'$2' cannot be the campaign's folder."
command -v sbatch >/dev/null || refuse "sbatch is not on PATH; run this on a Slurm login node."
shards=$1
out=$(realpath -m -- "$2")
shift 2

fuzz_options=()
while (($# > 0)) && [[ $1 != -- ]]; do
  [[ ! $1 =~ ^--(out|shard)(=|$) ]] || refuse "Leave out $1: this script sets it."
  fuzz_options+=("$1")
  shift
done
sbatch_options=(--parsable "${@:2}")

here=$(cd "$(dirname "$0")" && pwd)
program=$(PATH="$here/../../build:$PATH" command -v "${DIFFDNN:-diffdnn}") ||
  refuse "Cannot find ${DIFFDNN:-diffdnn}; run scripts/build.sh first."
program=$(realpath "$program")

# Beside the campaign, whose folder may hold only what diffdnn writes. Slurm reads % as a pattern.
mkdir -p "$out.logs"
logs=${out//%/%%}.logs

array=$(sbatch "${sbatch_options[@]}" --array "1-$shards" --output "$logs/shard-%a.log" \
  "$here/shard.sbatch" "$program" "$out" "$shards" "${fuzz_options[@]}")
array=${array%%;*}
echo "Shards: job array $array"
report=$(sbatch "${sbatch_options[@]}" --cpus-per-task 1 --dependency "afterany:$array" \
  --output "$logs/report.log" "$here/report.sbatch" "$program" "$out")
echo "Report: job ${report%%;*} writes $out/report.html"
echo "Logs: $out.logs"
