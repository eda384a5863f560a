"""All the checks of a motion as it was given, in the order in which one finding explains the next."""

from dataclasses import dataclass, replace

import numpy as np

from rallyflow.motion.inspection import capture, dynamics, props, skeleton
from rallyflow.motion.inspection.findings import Finding, Grade
from rallyflow.motion.inspection.ground import floor_under, ground
from rallyflow.motion.inspection.stance import Stance
from rallyflow.motion.motion import Motion
from rallyflow.motion.preconditions import pelvis_is_pinned
from rallyflow.skeletons.joints import part_of


@dataclass(frozen=True)
class Inspection:
    findings: list[Finding]
    """Causes come before their effects."""
    skate_pct: float
    """Of the frames in which the floor bears the body, those in which nothing that touches it is still."""
    balanced_pct: float
    """Of all frames, those in which the supports can give the force that the motion needs."""

    def graded(self, grade: Grade) -> list[Finding]:
        return [finding for finding in self.findings if finding.grade is grade]


def inspect_motion(source: Motion, belt: np.ndarray | None = None) -> Inspection:
    """`belt` is the (2,) m/s of a treadmill's surface. Checks that a finding makes meaningless are left out."""
    source = _without_hands(source)
    motion, leaps = capture.mend_glitches(source)
    if belt is not None and belt.any():
        travel = np.outer(np.arange(len(motion)) / motion.fps, [*-belt, 0])
        motion = replace(motion, positions=motion.positions + travel[:, None])
    stance = Stance.of(motion)
    findings = list(capture.jitter(source))
    if not _has(findings, Grade.FAULT):
        findings += [*leaps, *capture.freezes(source)]
        is_continuous = not _has(findings, Grade.FAULT)
        findings += [*skeleton.bone_lengths(motion), *skeleton.joint_angles(motion), *skeleton.limbs_in_trunk(motion)]
        findings += _against_the_floor(stance) if is_continuous else []
    return Inspection(findings, dynamics.skate_pct(stance), dynamics.balanced_pct(stance))


def _against_the_floor(stance: Stance) -> list[Finding]:
    if pelvis_is_pinned(stance.motion):
        what = "the pelvis stays at one point, so the poses have no global position"
        return [Finding.during(stance.motion, range(len(stance.motion)), "pinned", Grade.OUTSIDE, what)]
    findings = [
        *dynamics.sliding(stance),
        *dynamics.balance(stance),
        *ground(stance, floor_under(stance)),
        *dynamics.efforts(stance),
    ]
    findings = [*props.seats(stance), *(props.excused_by_grip(stance, finding) for finding in findings)]
    return [finding for finding in findings if finding.grade is Grade.OUTSIDE][:1] or findings


def _without_hands(motion: Motion) -> Motion:
    """Rigs guess at their length and their direction, and often put them through the floor."""
    kept = [index for index, name in enumerate(motion.joints) if part_of(name) != "hand"]
    return replace(motion, joints=tuple(motion.joints[index] for index in kept), positions=motion.positions[:, kept])


def _has(findings: list[Finding], grade: Grade) -> bool:
    return any(finding.grade is grade for finding in findings)
