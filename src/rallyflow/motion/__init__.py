"""From pose files and camera views to a clean 3D motion.

Every source ends in a `motion`. `reading` calls one of `formats`, then `markers` or `body_model`, and `gaps`.
`anatomy`, `coordinates`, `vertical` and `preconditions` check it. `calibrated` and `monocular` make one from 2D poses,
by `triangulation` or `lifting`. `ground` finds the floor, belt and contacts once, `inspection` checks the motion as it
was given, and `cleaning` prepares it for the simulation. `accuracy` measures it against a reference.
"""
