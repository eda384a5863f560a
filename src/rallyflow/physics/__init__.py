"""From a clean motion to a simulated body and its plausibility scores.

`retarget` makes a `reference` for the humanoid of `body`, whose `model` the `simulators` run. `grounding` and
`inverse_dynamics` give the first guess. `trajectory_optimisation` runs `ilqr`, or the paper's `evolution`, on each
`window_problem`, with its `losses` and `presets`. `metrics` scores the `simulation`, and `assessment` joins that to the
checks' findings for one of the `verdicts`.
"""
