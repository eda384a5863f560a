"""A study's config, and what the workflow asks of it and of the sheets.

`loading` makes a `study` of the `config`, the sheets and their `corrections`, and `checks` opens its inputs before any
job. `outputs` declares each path once. `clips`, `motions`, `systems`, `spotter`, `report` and `resources` give the
rules their inputs, params and resources.

`provenance` keeps a record beside each result, `fingerprint` hashes a job's code, and `plan` tells Snakemake what is
out of date. `call` locks the study and explains failures. `sweep` and `set_aside` move old results out and find them
again. `job` gives a script its files, and moves its results into place.
"""
