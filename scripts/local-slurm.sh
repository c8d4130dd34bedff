#!/usr/bin/env bash
# Runs a one-node Slurm with 16 nominal CPUs until its standard input closes, and prints "ready"
# once it takes jobs. It has its own network, host name and processes, so nothing else can reach
# it and nothing outlives it. Needs root. To talk to it:
#
#   SLURM_CONF=DIR/slurm.conf TMPDIR=DIR/tmp nsenter --target PID --net --uts sbatch job.sh
set -euo pipefail
dir=${1:?usage: local-slurm.sh DIR}

if (($$ != 1)); then
  exec unshare --net --uts --ipc --pid --mount-proc --kill-child "$0" "$@"
fi

hostname localhost
ip link set lo up
# getaddrinfo refuses to resolve anything on a host that has only loopback.
ip link add unplugged type bridge
ip address add 192.0.2.1/24 dev unplugged
ip link set unplugged up

# MPI names its files after the host, job and process, which are alike in every such cluster.
mount -t tmpfs tmpfs /dev/shm
mkdir -p "$dir"/{munge,state,spool,tmp}
cat >"$dir/slurm.conf" <<CONF
ClusterName=local
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$dir/munge/socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
TmpFS=$dir/tmp
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
MessageTimeout=60
MailProg=/bin/true
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=16
PartitionName=main Nodes=ALL Default=YES State=UP
CONF
export SLURM_CONF=$dir/slurm.conf

await() {
  until "$@"; do
    if ((SECONDS > 180)); then
      tail "$dir"/*.log >&2
      exit 1
    fi
    sleep 0.1
  done
}
node_is_idle() { [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; }

mungekey --create --keyfile "$dir/munge/key"
munged --foreground --force --key-file "$dir/munge/key" --socket "$dir/munge/socket" \
  --pid-file "$dir/munge/pid" --seed-file "$dir/munge/seed" >"$dir/munged.log" 2>&1 &
await test -S "$dir/munge/socket"
slurmctld -D >"$dir/slurmctld.log" 2>&1 &
slurmd -D >"$dir/slurmd.log" 2>&1 &
await node_is_idle

echo ready
while read -r _; do :; done
