# A killed call's unfinished jobs are redone without asking.
rerun-incomplete: true
# Snakemake's lock outlasts a killed call. The workflow holds one that ends with its process.
nolock: true
# The default solves an integer program in another process at every step, which takes longer than most jobs here.
scheduler: greedy
# Jobs that ask for a GPU all take the first one, so they take turns.
resources:
  gpu: 1
