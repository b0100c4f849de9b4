#!/usr/bin/env bash
#SBATCH --job-name=diffdnn-report
#SBATCH --nodes=1
# Merges the shards. Arguments: PROGRAM OUT. The job fails if there is a NEW finding.
exec "$1" report "$2"
