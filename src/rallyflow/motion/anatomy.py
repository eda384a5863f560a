"""A human body's height, centre of mass and proportions, and the checks that a file's joints form such a body."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from rallyflow.errors import InputError, warn
from rallyflow.geometry.vectors import length, unit
from rallyflow.motion.motion import Motion
from rallyflow.skeletons.joints import SIDES

LEG_AND_TRUNK_SHARE = 0.78
"""The length of shin, thigh and trunk together, as a share of a person's height."""
BONE_SHARES = {
    "thigh": ("{side}_hip", "{side}_knee", 0.15, 0.35),
    "shin": ("{side}_knee", "{side}_ankle", 0.15, 0.35),
    "upper arm": ("{side}_shoulder", "{side}_elbow", 0.08, 0.27),
    "forearm": ("{side}_elbow", "{side}_wrist", 0.07, 0.25),
    "span of the hips": ("left_hip", "right_hip", 0.03, 0.27),
    "span of the shoulders": ("left_shoulder", "right_shoulder", 0.08, 0.35),
    "trunk": ("pelvis", "thorax", 0.17, 0.45),
    "neck and head": ("thorax", "head", 0.02, 0.30),
}
"""Each bone's two joints, and its least and greatest plausible length as shares of the body's height."""
HAND_SHARES = (0.01, 0.15)
"""The least and greatest distance from the wrist to a rig's point in the hand, as shares of the height."""
MAX_ASYMMETRY = 1.5
"""The largest plausible ratio between the lengths of a body's left and right bone of one kind."""
FLAT_SHARE = 1e-4
"""The range, as a share of the body's height, under which a joint coordinate counts as constant, as in 2D poses."""
FORESHORTENING = 0.03
"""The least share by which a bone's length varies in a 2D picture of a moving person."""
SMALL_RADIANS = 0.5
"""The median magnitude under which a motion file's numbers look like joint rotations in radians, not positions."""
MASS_SHARES = {"hip": 0.33, "shoulder": 0.33, "knee": 0.15, "ankle": 0.07, "elbow": 0.05, "wrist": 0.03}
"""The rough share of a body's mass at each left and right pair of joints; the head has the rest."""
SOLE_AHEAD = 0.035
"""How far the middle of the sole, over which a person balances, is ahead of the ankle, as a share of the height."""
SURELY_MIRRORED = -0.7
"""The left-right consistency score of joint bends below which a body is refused as mirrored. Knees give up to 1."""
MAYBE_MIRRORED = -0.3
"""The left-right consistency score of joint bends below which a body gets a warning that it may be mirrored."""


class _Cue(NamedTuple):
    """A joint that bends only one way, and so shows where the body faces."""

    weight: float
    bend: np.ndarray
    """(frames, 3) the axis about which a joint such as a knee is bent, with the sine of the bend as its length."""
    leftward: np.ndarray
    """(frames, 3) the body's leftward direction by its joints' names, with which a knee's bend axis should agree."""
    sure_sine: float
    """The mean sine of a joint's bend at which it counts fully as evidence of which way the body faces."""

    def evidence(self) -> float:
        return self.weight * np.clip(np.vecdot(self.bend, self.leftward).mean() / self.sure_sine, -1, 1)


def stature(body: Motion) -> float:
    """A person's standing height, estimated from the lengths of legs and trunk, in the unit of the joint positions."""
    legs = sum(_bone_length(body, f"{side}_knee", f"{side}_{end}") for side in SIDES for end in ("hip", "ankle")) / 2
    trunk = np.median(length(body.middle("shoulder") - body.middle("hip")))
    return float(legs + trunk) / LEG_AND_TRUNK_SHARE


def mass_centre(body: Motion) -> np.ndarray:
    """(frames, 3) the body's centre of mass, to a few centimetres."""
    head = (1 - sum(MASS_SHARES.values())) * body.joint("head")
    return head + sum(share * body.middle(part) for part, share in MASS_SHARES.items())


def plumb_line(body: Motion) -> np.ndarray:
    """(frames, 3) the vector from the soles' middle to the body's centre of mass, which is vertical on average."""
    rising = mass_centre(body) - body.middle("ankle")
    forward = unit(np.cross(_leftward(body, "hip"), rising))
    return rising - SOLE_AHEAD * stature(body) * forward


def has_hands(body: Motion) -> bool:
    """Whether a motion has hand joints at a plausible distance from the wrists. A rig's end sites may lie anywhere."""
    if "left_hand" not in body.joints:
        return False
    least, most = stature(body) * np.array(HAND_SHARES)
    return all(least < _bone_length(body, f"{side}_wrist", f"{side}_hand") < most for side in SIDES)


def check_depth(path: Path, body: Motion) -> None:
    """Refuse 2D poses that were given a third coordinate: the same for all joints, or one of its own for each."""
    is_fixed = np.ptp(body.positions, axis=0).max(axis=0) <= FLAT_SHARE * stature(body)
    is_plane = np.ptp(body.positions, axis=1).max(axis=0) <= FLAT_SHARE * stature(body)
    thigh = length(body.joint("left_knee") - body.joint("left_hip"))
    # A made-up walk may keep to its planes too, but its bones keep their lengths.
    if is_plane.any() or (is_fixed.sum() == 1 and np.ptp(thigh) > FORESHORTENING * thigh.max()):
        raise InputError(
            f"{path}: is flat, with no depth: its {'XYZ'[(is_plane | is_fixed).argmax()]} was not measured, as in "
            "the side views of Sports2D. Give 3D poses, or the 2D poses under views with their camera, or the video."
        )


def check_proportions(path: Path, body: Motion, is_named: bool = False) -> None:
    """Refuse a motion whose bones have no human proportions, as happens when its joints are in the wrong order."""
    height = max(stature(body), 1e-12)
    cure = "The joints are not in the order of this skeleton: set skeleton to the one that the file uses."
    if is_named:
        cure = "Some points are not what their names say: mend the labels, or set skeleton to a YAML joint map."
    elif np.abs(body.positions).max() <= np.pi and np.median(np.abs(body.positions)) < SMALL_RADIANS:
        cure += " If they are SMPL's rotations, save them as 'poses', beside 'trans' and 'betas'."
    for name, (start, end, least, most) in BONE_SHARES.items():
        shares = [_bone_length(body, start.format(side=side), end.format(side=side)) / height for side in SIDES]
        for share in shares:
            if not least <= share <= most:
                raise InputError(
                    f"{path}: the {name} is {share:.0%} of the body's height, where a person's is "
                    f"{least:.0%} to {most:.0%}. {cure}"
                )
        if max(shares) > MAX_ASYMMETRY * min(shares):
            raise InputError(f"{path}: one {name} is {max(shares) / min(shares):.1f} times the other. {cure}")


def check_handedness(path: Path, body: Motion) -> None:
    """Refuse a motion whose body is mirrored, whether by swapped left and right names or by a flipped axis."""
    cure = "Swap the left and right joints with a joint map, or negate one horizontal axis if the frame is left-handed."
    if np.median(np.vecdot(_leftward(body, "hip"), _leftward(body, "shoulder"))) < -0.5:
        raise InputError(
            f"{path}: left and right are swapped between the hips and the shoulders. Mend that with a joint map."
        )
    evidence = _facing_evidence(body)
    if evidence < SURELY_MIRRORED:
        raise InputError(f"{path}: left and right are swapped: the limbs bend backwards. {cure}")
    if evidence < MAYBE_MIRRORED:
        warn(f"Left and right may be swapped: the limbs seem to bend backwards. {cure}")


def _facing_evidence(body: Motion) -> float:
    """A body's left-right consistency score: positive if knees, elbows, toes and nose point as their names imply."""
    hips, shoulders = _leftward(body, "hip"), _leftward(body, "shoulder")
    cues = []
    for side in SIDES:
        thigh, shin = _directions(body, side, "hip", "knee", "ankle")
        arm, forearm = _directions(body, side, "shoulder", "elbow", "wrist")
        cues.append(_Cue(0.5, np.cross(thigh, shin), hips, sure_sine=0.25))
        # Elbows turn freely, so they count less.
        cues.append(_Cue(0.25, np.cross(forearm, arm), shoulders, sure_sine=0.4))
        if f"{side}_toe" in body.joints:
            (foot,) = _directions(body, side, "ankle", "toe")
            cues.append(_Cue(0.5, np.cross(foot, shin), hips, sure_sine=0.4))
    if "nose" in body.joints:
        neck, nose = (unit(body.joint(end) - body.joint("thorax")) for end in ("head", "nose"))
        cues.append(_Cue(1.0, np.cross(neck, nose), shoulders, sure_sine=0.3))
    return float(sum(cue.evidence() for cue in cues))


def _bone_length(body: Motion, start: str, end: str) -> float:
    return float(np.median(length(body.joint(end) - body.joint(start))))


def _leftward(body: Motion, part: str) -> np.ndarray:
    return unit(body.joint(f"left_{part}") - body.joint(f"right_{part}"))


def _directions(body: Motion, side: str, *chain: str) -> np.ndarray:
    """(bones, frames, 3) the unit direction of each bone along a chain of joints."""
    return unit(np.diff([body.joint(f"{side}_{part}") for part in chain], axis=0))
