# A killed call's unfinished jobs are redone without asking.
rerun-incomplete: true
# The default solves an integer program in another process at every step, which takes longer than most jobs here.
scheduler: greedy
