"""Comparing methods that estimate or generate motion: one protocol, its tables, and a ranking.

`protocol` simulates a motion's windows. `tables` gathers the scores, `values` gives each of the `columns` its one
definition, and `summary`, `bootstrap`, `ranking` and `latex` make the tables. `in_memory` is the API's way through the
same functions. `python -m benchmarks plausibility.real_motion` writes `real_motion.json`.
"""
