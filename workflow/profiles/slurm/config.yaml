# Each rule asks for its own threads, memory and run time, scaled to its input and to the attempt.
executor: slurm
jobs: 200
retries: 2
rerun-incomplete: true
nolock: true
latency-wait: 60
# Jobs of a second or two, and the downloads, are local rules: they run where Snakemake does.
local-cores: 2
