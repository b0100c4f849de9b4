#!/usr/bin/env bash
#SBATCH --job-name=diffdnn
#SBATCH --nodes=1
#SBATCH --requeue
#SBATCH --open-mode=append
# One shard. Arguments: PROGRAM OUT SHARDS [FUZZ OPTION]... A requeued shard resumes where it stopped.
set -euo pipefail
options=(--out "$2" --shard "$SLURM_ARRAY_TASK_ID/$3" "${@:4}")
# Not every cluster confines a job to the cores that it was given.
[[ " ${*:4} " == *" --jobs"[\ =]* ]] || options+=(--jobs "$SLURM_CPUS_ON_NODE")
exec "$1" fuzz "${options[@]}"
