# Rules hash their own code. Snakemake's trigger for it goes by date, and would redo everything after a reinstall.
rerun-triggers: [mtime, params, input, software-env]
