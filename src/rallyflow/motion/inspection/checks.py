"""Run all the plausibility checks on a motion as it was given, with causes before their effects."""

from dataclasses import dataclass

import numpy as np

from rallyflow.motion.ground import Ground
from rallyflow.motion.inspection import capture, dynamics, heights, props, skeleton, tempo
from rallyflow.motion.inspection.findings import Finding, Grade
from rallyflow.motion.inspection.stance import Stance
from rallyflow.motion.inspection.terrain import changing_ground
from rallyflow.motion.motion import Motion
from rallyflow.motion.preconditions import pelvis_is_pinned
from rallyflow.skeletons.joints import part_of

TILTED_PCT = 40
"""The percentage of frames in balance under which a body counts as tilted throughout, and its height is not judged."""
KNOWN_TILT_DEG = 7.0
"""The vertical's uncertainty in degrees beyond which balance and height are not judged. Standing gives 3 to 5."""
TILT_EFFECTS = ("balance", "drift", "penetration", "floating", "flight")
"""The kinds of plausibility finding that tilted coordinate axes can cause."""


@dataclass(frozen=True)
class Inspection:
    findings: list[Finding]
    """The findings of a motion's plausibility checks, with causes before their effects."""
    skate_pct: float
    """The percentage of a motion's weight-bearing frames in which even the slowest point on the floor slides."""
    balanced_pct: float
    """The percentage of a motion's frames in which the needed centre of pressure is in or near the base of support."""
    imbalance_mm: float
    """The largest distance in millimetres of a motion's needed centre of pressure outside its base of support."""


def inspect_motion(source: Motion, ground: Ground) -> Inspection:
    """Run the plausibility checks on an uncleaned motion, skipping those that an earlier fault makes meaningless."""
    source = _without_hands(source)
    motion, leaps = capture.mend_glitches(source)
    stance = Stance.of(motion, ground)
    beyond = dynamics.imbalance(stance)
    findings = list(capture.jitter(source))
    if not _has(findings, Grade.FAULT):
        findings += [*leaps, *capture.freezes(source)]
        findings += [*skeleton.bone_lengths(motion), *skeleton.joint_angles(motion), *skeleton.limbs_in_trunk(motion)]
        unmended = [leap for leap in leaps if leap.kind != "glitch"]
        findings += _against_the_floor(stance, beyond) if not _has(unmended, Grade.FAULT) else []
    imbalance_mm = 1000 * max(float(beyond.max()), 0.0)
    return Inspection(findings, dynamics.skate_pct(stance), dynamics.balanced_pct(beyond), imbalance_mm)


def _against_the_floor(stance: Stance, beyond: np.ndarray) -> list[Finding]:
    leaning = [props.excused_by_grip(stance, finding) for finding in dynamics.balance(stance, beyond)]
    # A body that is tilted throughout has its feet tilted too, and they would show a floor that is not there.
    is_tilted = _has(leaning, Grade.FAULT) and dynamics.balanced_pct(beyond) < TILTED_PCT
    findings = [*tempo.pace(stance), *dynamics.sliding(stance), *leaning]
    if not is_tilted:
        change = changing_ground(stance)
        findings += [change] if change else [*heights.sinking(stance), *heights.flights(stance)]
    # A fault of its place also moves a body's weight, which would be taken for one of its timing.
    if not any(finding.grade is Grade.FAULT and finding.kind in ("sliding", "penetration") for finding in findings):
        findings += tempo.toppling(stance)
    findings += dynamics.efforts(stance)
    findings = [*props.seats(stance), *(props.excused_by_grip(stance, finding) for finding in findings)]
    is_level = stance.motion.tilt_doubt_deg <= KNOWN_TILT_DEG
    is_pinned = bool(findings) and pelvis_is_pinned(stance.motion)
    outside = [finding for finding in findings if finding.grade is Grade.OUTSIDE]
    # Feet that are drawn up under a pinned pelvis only seem to be on stairs.
    if outside and not (is_pinned and is_level and all(finding.kind == "stairs" for finding in outside)):
        return outside[:1]
    findings = [finding for finding in findings if finding not in outside]
    findings = findings if is_level else _without_vertical(stance.motion, findings)
    if is_pinned:
        what = "the pelvis is pinned to one point, so the poses have no global position"
        grade = Grade.FAULT if outside or _has(findings, Grade.FAULT) else Grade.DOUBT
        findings.insert(0, Finding.during(stance.motion, range(len(stance.motion)), "pinned", grade, what))
    return findings


def _without_vertical(motion: Motion, findings: list[Finding]) -> list[Finding]:
    """A motion's findings, with those that tilted axes could cause replaced by one doubt about the vertical."""
    sure = [finding for finding in findings if finding.kind not in TILT_EFFECTS]
    if len(sure) == len(findings):
        return findings
    what = f"the frame may be tilted by {motion.tilt_doubt_deg:.0f} degrees, so balance and height cannot be judged"
    return [*sure, Finding.during(motion, range(len(motion)), "tilt", Grade.DOUBT, what)]


def _without_hands(motion: Motion) -> Motion:
    """The motion without its hands. Rigs guess at their length and direction, and often put them through the floor."""
    return motion.with_joints([name for name in motion.joints if part_of(name) != "hand"])


def _has(findings: list[Finding], grade: Grade) -> bool:
    return any(finding.grade is grade for finding in findings)
