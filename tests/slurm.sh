#!/usr/bin/env bash
# The quick workflow on a private one-node Slurm, on loopback, against a local run.
# Needs root, `make setup`, and Debian's slurm-wlm and munge. Arguments replace the target `all`.
set -euo pipefail
PATH="$(cd "$(dirname "$0")/.." && pwd)/.venv/bin:$PATH:/usr/sbin"
profile="$(cd "$(dirname "$0")/.." && pwd)/workflow/profiles/slurm"
work=$(mktemp -d)
chmod 755 "$work"
cd "$work"
mkdir state spool cluster local
trap 'kill $(jobs -p); wait; rm -rf "$work"' EXIT

node=$(hostname -s)
export SLURM_CONF="$work/slurm.conf"
cat > "$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$node(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
MinJobAge=3600
NodeName=$node NodeAddr=127.0.0.1 CPUs=4 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES State=UP
CONF
# The executor clears SLURM_* before it calls srun, which would lose the path of this config.
mkdir bin
printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$(command -v srun)" > bin/srun
chmod +x bin/srun
PATH="$work/bin:$PATH"

mungekey --create --keyfile munge.key
munged --foreground --force --key-file munge.key --socket "$work/munge.socket" \
    --pid-file munge.pid --seed-file munge.seed 2> munged.log &
sleep 1
slurmctld -D 2> slurmctld.log &
slurmd -D 2> slurmd.log &
timeout 30 sh -c 'until sinfo --noheader | grep -q idle; do sleep 1; done' || { tail ./*.log; exit 1; }

# This cluster has no accounting database.
benign figures --quick "${@:-all}" --directory cluster --profile "$profile" \
    --slurm-status-command squeue --slurm-no-account --slurm-init-seconds-before-status-checks 2 \
    --seconds-between-status-checks 2
echo "Slurm ran $(squeue --noheader --states completed | wc -l) jobs."
benign figures --quick "${@:-all}" --directory local --quiet all
benign diff cluster/figures/quick local/figures/quick
