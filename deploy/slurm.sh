#!/usr/bin/env bash
# Inside an allocation, from a directory that the nodes share: slurm.sh LIST [OPTION]...
# Probes each node, scans the images of LIST across the tasks, and shows the grid.
set -euo pipefail
list=$1
shift
work=imgcheck-$SLURM_JOB_ID
mkdir -p "$work/nodes"

# shellcheck disable=SC2016 # The variables are each task's own.
{
  srun --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 sh -c \
    'imgcheck host -q --fail-on never --output "json=$0/nodes/$SLURMD_NODENAME.json"' "$work"
  srun sh -c 'imgcheck scan --fail-on never --sources "$1" \
    --shard "$SLURM_PROCID/$SLURM_NTASKS" -o "$0/inventories/"' "$work" "$list"
}
imgcheck "$work"/inventories/*.json --fleet "$work/nodes" "$@"
