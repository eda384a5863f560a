"""The verdict on whether a body could perform a motion, from the checks of its poses and from its simulation."""

from dataclasses import replace
from typing import Any

import numpy as np

from rallyflow.errors import warn
from rallyflow.motion.ground import Ground
from rallyflow.motion.inspection.checks import Inspection, inspect_motion
from rallyflow.motion.inspection.findings import Finding, Grade, Limit
from rallyflow.motion.motion import Motion
from rallyflow.physics.metrics import com_error, first_fall, measure
from rallyflow.physics.reference import Reference
from rallyflow.physics.screening import judge
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulation import Simulation
from rallyflow.physics.verdicts import OUTSIDE
from rallyflow.physics.vigour import over_a_stretch, usual_error, vigour

ERROR_RATIO = Limit(doubt=5, fault=np.inf)
"""The limit on the ratio of a simulation's tracking error to the usual error for real motion as vigorous. It gives only
a doubt, as a failed search proves nothing alone."""
EDGE_OF_BALANCE_MM = 20
"""The imbalance, in millimetres outside the feet, from which a motion's failed simulation counts as a fault. Few real
motions have as much."""
UNCONFIRMED = ("bones", "glitch")
"""The kinds of doubtful finding that a failed simulation cannot confirm, as it follows the cleaned motion."""


def assess(
    source: Motion,
    ground: Ground,
    reference: Reference,
    simulation: Simulation,
    settings: PhysicsSettings,
    truth: Motion | None = None,
) -> dict[str, Any]:
    """A simulated motion's verdict and scores, for metrics.json. `source` is uncleaned, and `truth` is cleaned."""
    inspection = inspect_motion(source, ground)
    inspection = replace(inspection, findings=_with_simulation(inspection, _failure(source, reference, simulation)))
    scores = measure(reference, simulation, settings, truth) | {"vigour": float(vigour(reference.com).mean())}
    followed = (
        f"A simulated body follows the motion, {scores['cd_mm']:.0f} mm off on average, and no check finds a fault"
    )
    metrics = judge(source, ground, inspection, scores, followed)
    if metrics["verdict"] == OUTSIDE:
        warn(
            "The simulation has one level floor, with no stairs and nothing to sit on or hold, so this motion's scores "
            "mean little. Set start and end to a stretch on the floor alone."
        )
    return metrics


def error_ratio(reference: Reference, simulation: Simulation) -> np.ndarray:
    """(frames,) the simulated centre of mass's error, as a multiple of the usual one for real motion as vigorous."""
    return over_a_stretch(com_error(reference, simulation)) / usual_error(reference.com)


def _with_simulation(inspection: Inspection, failure: Finding | None) -> list[Finding]:
    """The checks' findings and the simulation's failure. A doubt and a failure together both become faults."""
    if failure is None:
        return inspection.findings
    findings = inspection.findings
    doubts = [each for each in findings if each.grade is Grade.DOUBT and each.kind not in UNCONFIRMED]
    is_decided = any(each.grade in (Grade.FAULT, Grade.OUTSIDE) or each.kind == "tilt" for each in findings)
    if is_decided or not (doubts or inspection.imbalance_mm > EDGE_OF_BALANCE_MM):
        return [*findings, failure]
    return [replace(each, grade=Grade.FAULT) if each in (*doubts, failure) else each for each in (*findings, failure)]


def _failure(source: Motion, reference: Reference, simulation: Simulation) -> Finding | None:
    clock = replace(source, fps=reference.fps)
    if fall := first_fall(simulation):
        what = f"the simulated body falls on its {fall.part}, as the search found no way to follow the motion"
        return Finding.during(clock, range(fall.frame, fall.frame + 1), "fall", Grade.DOUBT, what)
    if excess := ERROR_RATIO.excess(error_ratio(reference, simulation), reference.fps):
        what = (
            f"the simulated body strays up to {100 * com_error(reference, simulation)[excess.frames].max():.0f} cm, "
            f"{excess.value:.0f} times as far as from real motion of this vigour"
        )
        return Finding.during(clock, excess.frames, "straying", excess.grade, what)
    return None
