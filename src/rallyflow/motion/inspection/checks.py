"""All the checks of a motion as it was given, in the order in which one finding explains the next."""

from dataclasses import dataclass, replace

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
"""A body that is in balance for less of the time than this is tilted as a whole."""


@dataclass(frozen=True)
class Inspection:
    findings: list[Finding]
    """What the checks found, with causes before their effects."""
    skate_pct: float
    """The percentage of the frames in which the floor bears the body that have no still point on it."""
    balanced_pct: float
    """The percentage of all frames in which the supports can give the force that the motion needs."""
    imbalance_mm: float
    """The furthest that the floor would have to press outside the supports."""


def inspect_motion(source: Motion, ground: Ground) -> Inspection:
    """What a motion shows before it is cleaned. Checks that a finding makes meaningless are left out."""
    source = _without_hands(source)
    motion, leaps = capture.mend_glitches(source)
    stance = Stance.of(motion, ground)
    beyond = dynamics.imbalance(stance)
    findings = list(capture.jitter(source))
    if not _has(findings, Grade.FAULT):
        findings += [*leaps, *capture.freezes(source)]
        findings += [*skeleton.bone_lengths(motion), *skeleton.joint_angles(motion), *skeleton.limbs_in_trunk(motion)]
        findings += _against_the_floor(stance, beyond) if not _has(leaps, Grade.FAULT) else []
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
    if outside := [finding for finding in findings if finding.grade is Grade.OUTSIDE]:
        return outside[:1]
    if findings and pelvis_is_pinned(stance.motion):
        what = "the pelvis is pinned to one point, so the poses have no global position"
        grade = Grade.FAULT if _has(findings, Grade.FAULT) else Grade.DOUBT
        findings.insert(0, Finding.during(stance.motion, range(len(stance.motion)), "pinned", grade, what))
    return findings


def _without_hands(motion: Motion) -> Motion:
    """The motion without its hands. Rigs guess at their length and direction, and often put them through the floor."""
    kept = [index for index, name in enumerate(motion.joints) if part_of(name) != "hand"]
    return replace(motion, joints=tuple(motion.joints[index] for index in kept), positions=motion.positions[:, kept])


def _has(findings: list[Finding], grade: Grade) -> bool:
    return any(finding.grade is grade for finding in findings)
