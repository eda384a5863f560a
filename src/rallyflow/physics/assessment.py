"""Could a body do this? The answer, from the motion as it was given and from the simulation that tried it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rallyflow.errors import warn
from rallyflow.geometry.vectors import length
from rallyflow.motion.ground import Ground
from rallyflow.motion.inspection.checks import Inspection, inspect_motion
from rallyflow.motion.inspection.findings import Finding, Grade, Limit, sentence
from rallyflow.motion.motion import BALANCED, ON_THE_FLOOR, PLANTED_FEET, Motion
from rallyflow.physics.metrics import com_error, first_fall, measure
from rallyflow.physics.reference import Reference
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulation import Simulation
from rallyflow.physics.verdicts import IMPLAUSIBLE, OUTSIDE, PLAUSIBLE, UNCERTAIN
from rallyflow.physics.vigour import over_a_stretch, usual_error, vigour

VERDICTS = {Grade.FAULT: IMPLAUSIBLE, Grade.OUTSIDE: OUTSIDE, Grade.DOUBT: UNCERTAIN}
"""The verdict for the grade of the gravest finding."""
MOST_REASONS = 2
"""The most findings in a reason. One fault often shows in two ways, as feet that are pushed down stretch the shins."""
UNJUDGED = {PLANTED_FEET: "sliding", ON_THE_FLOOR: "its height above the floor", BALANCED: "a steady lean"}
"""What cannot be judged of a motion that was fitted under each assumption."""

ERROR_RATIO = Limit(doubt=5, fault=np.inf)
"""The simulation's error over that on real motion of the same vigour. A search that fails proves nothing alone."""
EDGE_OF_BALANCE_MM = 20
"""A motion that needs support this far outside its feet is a second witness. Few real ones need any."""
UNCONFIRMED = ("bones",)
"""The doubts of which a simulation says nothing, as it follows the mended motion."""


def assess(
    source: Motion,
    ground: Ground,
    reference: Reference,
    simulation: Simulation,
    settings: PhysicsSettings,
    truth: Motion | None = None,
) -> dict[str, Any]:
    """The content of metrics.json. `source` is the motion before cleaning, and `truth` the true one, cleaned."""
    inspection, belt_m_s = inspect_motion(source, ground), float(length(ground.belt))
    findings = _with_simulation(inspection, _failure(source, reference, simulation))
    verdict, deciding = decide(findings)
    if verdict == OUTSIDE:
        warn(
            "The simulation has one level floor, with no stairs and nothing to sit on or hold, so this motion's scores "
            "mean little. Set start and end to a stretch on the floor alone."
        )
    scores = measure(reference, simulation, settings, truth)
    reason = sentence(*deciding) if deciding else _followed(scores["cd_mm"], findings)
    return {
        "verdict": verdict,
        "reason": reason.removesuffix(".") + "".join(_caveats(source, belt_m_s, verdict)) + ".",
        "verdict_s": deciding[0].start_s if deciding else None,
        **scores,
        "skate_pct": inspection.skate_pct,
        "balanced_pct": inspection.balanced_pct,
        "imbalance_mm": inspection.imbalance_mm,
        "vigour": float(vigour(reference).mean()),
        "belt_m_s": belt_m_s,
        "start_s": source.start_s,
        "assumed": list(source.assumed),
        "findings": [finding.as_json() for finding in findings],
    }


def decide(findings: list[Finding]) -> tuple[str, list[Finding]]:
    """The verdict, and the findings that are its reason."""
    for grade, verdict in VERDICTS.items():
        if graded := [finding for finding in findings if finding.grade is grade]:
            kinds = dict.fromkeys(finding.kind for finding in graded)
            return verdict, [next(each for each in graded if each.kind == kind) for kind in kinds][:MOST_REASONS]
    return PLAUSIBLE, []


def error_ratio(reference: Reference, simulation: Simulation) -> np.ndarray:
    """(frames,) how many times further the simulated body is off than it is from real motion of this vigour."""
    return over_a_stretch(com_error(reference, simulation), reference.fps) / usual_error(reference)


def _with_simulation(inspection: Inspection, failure: Finding | None) -> list[Finding]:
    """All the findings. Where the input is in doubt and the simulation fails too, each confirms the other."""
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


def _followed(cd_mm: float, notes: list[Finding]) -> str:
    followed = f"A simulated body follows the motion, {cd_mm:.0f} mm off on average, and no check finds a fault"
    return "; ".join([followed, *(note.clause for note in notes)]) + "."


def _caveats(source: Motion, belt_m_s: float, verdict: str) -> Iterator[str]:
    if belt_m_s:
        yield f"; it is taken to be on a treadmill at {belt_m_s:.1f} m/s, or else it lacks its path over the floor"
    if source.tilt_doubt_deg and verdict != IMPLAUSIBLE:
        yield f"; its vertical is known only to {source.tilt_doubt_deg:.0f} degrees, so a lesser lean is not judged"
    if source.assumed and verdict != IMPLAUSIBLE:
        unjudged = " or ".join(UNJUDGED.get(name, name) for name in source.assumed)
        yield f"; it was fitted to one camera, so this says nothing of {unjudged}"
