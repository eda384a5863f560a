"""A motion's plausibility verdict from the checks alone. It needs no simulator; `assessment` adds the simulation."""

from collections.abc import Iterator
from typing import Any

from rallyflow.geometry.vectors import length
from rallyflow.motion.anatomy import mass_centre
from rallyflow.motion.cleaning import clean_motion
from rallyflow.motion.ground import Ground
from rallyflow.motion.inspection.checks import Inspection, inspect_motion
from rallyflow.motion.inspection.findings import Finding, Grade, sentence
from rallyflow.motion.inspection.measures import measures
from rallyflow.motion.motion import BALANCED, ON_THE_FLOOR, PLANTED_FEET, Motion
from rallyflow.motion.settings import CleaningSettings
from rallyflow.physics.verdicts import IMPLAUSIBLE, OUTSIDE, PLAUSIBLE, UNCERTAIN
from rallyflow.physics.vigour import vigour

VERDICTS = {Grade.FAULT: IMPLAUSIBLE, Grade.OUTSIDE: OUTSIDE, Grade.DOUBT: UNCERTAIN}
"""A motion's verdict by the grade of its most serious finding."""
MOST_REASONS = 2
"""The most findings that a verdict's reason names. One fault often shows in two ways, as sunk feet stretch shins."""
UNJUDGED = {PLANTED_FEET: "sliding", ON_THE_FLOOR: "its height above the floor", BALANCED: "a steady lean"}
"""For each assumption of a fit to one camera, the words for what cannot then be judged of the motion."""


def screen(source: Motion, ground: Ground) -> dict[str, Any]:
    """An uncleaned motion's verdict and measures by the checks alone, for metrics.json under the preset `checks`."""
    clean = clean_motion(source, CleaningSettings())
    scores = {"frames": len(clean), "preset": "checks", "vigour": float(vigour(mass_centre(clean)).mean())}
    return judge(source, ground, inspect_motion(source, ground), scores, "No check finds a fault")


def judge(source: Motion, ground: Ground, inspection: Inspection, scores: dict[str, Any], sound: str) -> dict[str, Any]:
    """A motion's verdict, reason, `scores` and measures, for metrics.json. `sound` opens a plausible one's reason."""
    findings, belt_m_s = inspection.findings, float(length(ground.belt))
    verdict, deciding = decide(findings)
    reason = sentence(*deciding) if deciding else "; ".join([sound, *(note.clause for note in findings)])
    return {
        "verdict": verdict,
        "reason": reason.removesuffix(".") + "".join(_caveats(source, belt_m_s, verdict)) + ".",
        "verdict_s": deciding[0].start_s if deciding else None,
        **scores,
        "skate_pct": inspection.skate_pct,
        "balanced_pct": inspection.balanced_pct,
        "imbalance_mm": inspection.imbalance_mm,
        **measures(source),
        "belt_m_s": belt_m_s,
        "start_s": source.start_s,
        "duration_s": len(source) / source.fps,
        "assumed": list(source.assumed),
        "findings": [finding.as_json() for finding in findings],
    }


def decide(findings: list[Finding]) -> tuple[str, list[Finding]]:
    """The verdict that a motion's findings lead to, and those of them that are its reason."""
    for grade, verdict in VERDICTS.items():
        if graded := [finding for finding in findings if finding.grade is grade]:
            kinds = dict.fromkeys(finding.kind for finding in graded)
            return verdict, [next(each for each in graded if each.kind == kind) for kind in kinds][:MOST_REASONS]
    return PLAUSIBLE, []


def _caveats(source: Motion, belt_m_s: float, verdict: str) -> Iterator[str]:
    if belt_m_s:
        yield f"; it is taken to be on a treadmill at {belt_m_s:.1f} m/s, or else it lacks its path over the floor"
    if source.tilt_doubt_deg and verdict != IMPLAUSIBLE:
        yield f"; its vertical is known only to {source.tilt_doubt_deg:.0f} degrees, so a lesser lean is not judged"
    if source.assumed and verdict != IMPLAUSIBLE:
        unjudged = " or ".join(UNJUDGED.get(name, name) for name in source.assumed)
        yield f"; it was fitted to one camera, so this says nothing of {unjudged}"
