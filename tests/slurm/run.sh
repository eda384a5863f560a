#!/usr/bin/env bash
# Run the demo through a real SLURM of one node on loopback, cancel a job midway, and compare with a local run.
# Then spread one video over several jobs.
# Needs root on Debian, and `rallyflow` on PATH. It installs slurm-wlm and munge; all else stays in a temporary folder.
set -euo pipefail

if ! command -v slurmctld > /dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends slurm-wlm munge > /dev/null
fi

# In namespaces of our own, the host is named localhost, on which SLURM then listens, and /etc/slurm is ours.
if [ "${1:-}" != --inside ]; then
    exec unshare --uts --mount bash "$0" --inside
fi
hostname localhost
mount --types tmpfs tmpfs /etc/slurm

work=$(mktemp -d)
chmod 755 "$work"
cd "$work"
echo "Working in $work"
trap 'scancel --user root; kill $(jobs -pr); wait' EXIT

start_cluster() {
    cat > /etc/slurm/slurm.conf << END
ClusterName=rallyflow
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherParams=OverMemoryKill
JobAcctGatherFrequency=2
MinJobAge=86400
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc --all) RealMemory=6000
PartitionName=main Nodes=localhost Default=YES State=UP
END
    mungekey --create --keyfile munge.key
    munged --foreground --key-file "$work/munge.key" --socket "$work/munge.socket" \
        --pid-file "$work/munge.pid" --seed-file "$work/munge.seed" 2> munged.log &
    until [ -S munge.socket ]; do sleep 0.2; done
    slurmctld -D 2> slurmctld.log &
    slurmd -D 2> slurmd.log &
    timeout 60 bash -c 'until [ "$(sinfo --noheader --format %t)" = idle ]; do sleep 1; done'
}

# This cluster keeps no accounts.
on_cluster() {
    rallyflow run cluster --verbose --workflow-profile slurm --slurm-no-account --slurm-status-command squeue \
        --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2 "$@"
}

cancel_a_simulation() {
    until compgen -G "cluster/logs/simulate_*.log" > /dev/null; do sleep 0.5; done
    squeue --noheader --states RUNNING --format "%i %k" | awk '/rule_simulate/ { print $1; exit }' | xargs scancel
}

finished_stages() {
    # Snakemake touches all of a batch, so a file that is made anew is told by its birth.
    stat --format "%n %w" cluster/results/motions/*/reference.npz cluster/results/clips/*/{ball.csv,poses.npz}
}

start_cluster
rallyflow init local
rallyflow init cluster
rallyflow run local > local.log 2>&1

cancel_a_simulation &
if on_cluster --retries 0 --keep-going > first.log 2>&1; then
    echo "The call whose job was cancelled did not fail" >&2
    exit 1
fi
grep --only-matching "SLURM-job .* 'CANCELLED'" first.log
finished_stages > finished.txt

on_cluster > second.log 2>&1
grep --quiet "^rule simulate_" second.log
finished_stages | diff finished.txt -
for table in evaluation/scores.csv plausibility/scores.csv; do
    diff {local,cluster}/results/$table
done

rm -r cluster
cp local/results/demo/rally.mp4 .
rallyflow init cluster rally.mp4
echo "video: {piece_s: 4}" > cluster/config/config.yaml
on_cluster results/clips/rally/ball.csv > third.log 2>&1
test "$(squeue --noheader --states all --format %k | grep --count rule_detect_ball)" -gt 1
diff <(cut -d, -f1,5 local/results/clips/*/ball.csv) <(cut -d, -f1,5 cluster/results/clips/rally/ball.csv)

squeue --states all --format "%i %T %M %m %k"
echo "The cancelled job was redone, finished ones were kept, and the scores equal the local ones."
echo "One video was spread over several jobs, and its ball was found in the same frames."
