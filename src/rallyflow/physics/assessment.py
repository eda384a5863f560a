"""Could a body do this? The answer, from the motion as it was given and from the simulation that tried it."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter1d

from rallyflow.errors import warn
from rallyflow.geometry.vectors import length
from rallyflow.motion.inspection.checks import inspect_motion
from rallyflow.motion.inspection.findings import Finding, Grade, Limit, odd_frames, sentence
from rallyflow.motion.inspection.stance import smoothed
from rallyflow.motion.motion import BALANCED, ON_THE_FLOOR, PLANTED_FEET, Motion
from rallyflow.physics.metrics import com_error, first_fall, measure
from rallyflow.physics.reference import Reference
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulation import Simulation
from rallyflow.physics.verdicts import IMPLAUSIBLE, OUTSIDE, PLAUSIBLE, UNCERTAIN
from rallyflow.tennis import GRAVITY

VERDICTS = {Grade.FAULT: IMPLAUSIBLE, Grade.OUTSIDE: OUTSIDE, Grade.DOUBT: UNCERTAIN}
"""By the gravest finding."""
MOST_REASONS = 2
"""Findings in the sentence. One fault often shows in two ways, as feet that are pushed down stretch the shins."""
UNJUDGED = {PLANTED_FEET: "sliding", ON_THE_FLOOR: "its height above the floor", BALANCED: "a steady lean"}
"""What cannot be judged of a motion that was fitted under each assumption."""

STRETCH_S = 1.0
"""Error and vigour are compared as means over this time, so that a long motion hides no bad second."""
CALM_ERROR_M = 0.01
ERROR_PER_VIGOUR_M = 0.06
"""Real motion is followed to about the first, and this much more for each body weight of vigour."""
ERROR_RATIO = Limit(doubt=5, fault=np.inf)
"""The error over that usual one."""


def assess(
    source: Motion, reference: Reference, simulation: Simulation, settings: PhysicsSettings, truth: Motion | None = None
) -> dict[str, Any]:
    """The content of metrics.json. `source` is the motion before cleaning, and `truth` the cleaned ground truth."""
    inspection = inspect_motion(source)
    findings = inspection.findings + list(_simulated(source, reference, simulation))
    verdict, deciding = decide(findings)
    if verdict == OUTSIDE:
        warn(
            "The simulation has one level floor, with no stairs and nothing to sit on or hold, so this motion's scores "
            "mean little. Set start and end to a stretch on the floor alone."
        )
    scores = measure(reference, simulation, settings, truth, source.start_s)
    reason = sentence(*deciding) if deciding else _followed(scores["cd_mm"], findings)
    return {
        "verdict": verdict,
        "reason": reason.removesuffix(".") + "".join(_caveats(source, inspection.belt_m_s, verdict)) + ".",
        "verdict_s": deciding[0].start_s if deciding else None,
        **scores,
        "skate_pct": inspection.skate_pct,
        "balanced_pct": inspection.balanced_pct,
        "vigour": float(vigour(reference).mean()),
        "belt_m_s": inspection.belt_m_s,
        "start_s": source.start_s,
        "assumed": list(source.assumed),
        "findings": [asdict(finding) | {"grade": finding.grade.value} for finding in findings],
    }


def decide(findings: list[Finding]) -> tuple[str, list[Finding]]:
    """The verdict, and the findings that are its reason."""
    for grade, verdict in VERDICTS.items():
        if graded := [finding for finding in findings if finding.grade is grade]:
            kinds = dict.fromkeys(finding.kind for finding in graded)
            return verdict, [next(each for each in graded if each.kind == kind) for kind in kinds][:MOST_REASONS]
    return PLAUSIBLE, []


def vigour(reference: Reference) -> np.ndarray:
    """(frames,) the root mean square acceleration of the centre of mass in the second about each frame, in g."""
    acceleration = np.gradient(np.gradient(smoothed(reference.com, 1), axis=0), axis=0) * reference.fps**2 / GRAVITY
    return np.sqrt(np.maximum(_over_a_stretch(length(acceleration) ** 2, reference.fps), 0))


def error_ratio(reference: Reference, simulation: Simulation) -> np.ndarray:
    """(frames,) how many times further the simulated body is off than it is from real motion of this vigour."""
    usual = CALM_ERROR_M + ERROR_PER_VIGOUR_M * vigour(reference)
    return _over_a_stretch(com_error(reference, simulation), reference.fps) / usual


def _simulated(source: Motion, reference: Reference, simulation: Simulation) -> Iterator[Finding]:
    clock = replace(source, fps=reference.fps)
    excess = ERROR_RATIO.excess(error_ratio(reference, simulation), reference.fps)
    if fall := first_fall(simulation):
        what = f"the simulated body falls on its {fall.part}, and no search found a way to follow the motion"
        yield Finding.during(clock, range(fall.frame, fall.frame + 1), "fall", Grade.DOUBT, what)
    elif excess:
        what = (
            f"the simulated body strays up to {100 * com_error(reference, simulation)[excess.frames].max():.0f} cm, "
            f"{excess.value:.0f} times as far as from real motion of this vigour"
        )
        yield Finding.during(clock, excess.frames, "straying", excess.grade, what)


def _followed(cd_mm: float, notes: list[Finding]) -> str:
    followed = f"A simulated body follows the motion to within {cd_mm:.0f} mm on average, and no check finds a fault"
    return "; ".join([followed, *(note.clause for note in notes)]) + "."


def _caveats(source: Motion, belt_m_s: float, verdict: str) -> Iterator[str]:
    if belt_m_s:
        yield f"; it is taken to be on a treadmill at {belt_m_s:.1f} m/s, or else it lacks its path over the floor"
    if source.assumed and verdict != IMPLAUSIBLE:
        unjudged = " or ".join(UNJUDGED.get(name, name) for name in source.assumed)
        yield f"; it was fitted to one camera, so this says nothing of {unjudged}"


def _over_a_stretch(values: np.ndarray, fps: float) -> np.ndarray:
    return uniform_filter1d(values, odd_frames(STRETCH_S, fps), mode="reflect")
