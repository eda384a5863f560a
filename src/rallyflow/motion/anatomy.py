"""A human body's height, centre of mass and proportions, and the checks that these joints make one."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from rallyflow.errors import InputError, warn
from rallyflow.geometry.vectors import length, unit
from rallyflow.motion.motion import Motion
from rallyflow.skeletons.joints import SIDES

LEG_AND_TRUNK_SHARE = 0.78
"""The share of a person's height from the ankle along the leg to the hip, and on to the shoulders."""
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
"""Each bone's ends, and its least and greatest share of the height: wide enough for any rig or noisy estimate."""
HAND_SHARES = (0.01, 0.15)
"""The least and greatest distance from the wrist to a rig's point in the hand, as shares of the height."""
MAX_ASYMMETRY = 1.5
"""The largest ratio of a bone's length to its twin's on the other side."""
FLAT_SHARE = 1e-4
"""The share of the body's height under which a coordinate does not vary."""
FORESHORTENING = 0.03
"""The least share by which a bone's length varies in a 2D picture of a moving person."""
SMALL_RADIANS = 0.5
"""The angle in radians under which most of a body's joint rotations lie, which tells them from positions."""
MASS_SHARES = {"hip": 0.33, "shoulder": 0.33, "knee": 0.15, "ankle": 0.07, "elbow": 0.05, "wrist": 0.03}
"""Roughly how a body's mass divides among pairs of joints; the head has the rest."""
SOLE_AHEAD = 0.035
"""How far the middle of the sole, over which a person balances, is ahead of the ankle, as a share of the height."""
SURELY_MIRRORED = -0.7
"""The evidence for the way that a body faces, below which it is refused as mirrored. Both knees give up to 1."""
MAYBE_MIRRORED = -0.3
"""The evidence for the way that a body faces, below which it gets a warning that it may be mirrored."""


class _Cue(NamedTuple):
    """A joint that bends only one way, and so shows where the body faces."""

    weight: float
    bend: np.ndarray
    """(frames, 3) the axis about which the joint is bent, as long as the bend's sine."""
    leftward: np.ndarray
    """(frames, 3) the direction in which the bend's axis points if left and right are as named."""
    sure_sine: float
    """The sine of a bend that is beyond doubt."""

    def evidence(self) -> float:
        return self.weight * np.clip(np.vecdot(self.bend, self.leftward).mean() / self.sure_sine, -1, 1)


def stature(body: Motion) -> float:
    """The height that a person with these bones has when upright, in the body's own unit."""
    legs = sum(_bone_length(body, f"{side}_knee", f"{side}_{end}") for side in SIDES for end in ("hip", "ankle")) / 2
    trunk = np.median(length(body.middle("shoulder") - body.middle("hip")))
    return float(legs + trunk) / LEG_AND_TRUNK_SHARE


def mass_centre(body: Motion) -> np.ndarray:
    """(frames, 3) the body's centre of mass, to a few centimetres."""
    head = (1 - sum(MASS_SHARES.values())) * body.joint("head")
    return head + sum(share * body.middle(part) for part, share in MASS_SHARES.items())


def plumb_line(body: Motion) -> np.ndarray:
    """(frames, 3) the vector from the feet's middle to the centre of mass. On average it is vertical, or one falls."""
    rising = mass_centre(body) - body.middle("ankle")
    forward = unit(np.cross(_leftward(body, "hip"), rising))
    return rising - SOLE_AHEAD * stature(body) * forward


def has_hands(body: Motion) -> bool:
    """Whether there are hands of a human length. A rig's end sites, which stand in for knuckles, may lie anywhere."""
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
    """Refuse bones of no human length, which is how joints in the wrong order show."""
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
    """Refuse a body whose left is its right. Swapped names and a mirrored axis look alike."""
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
    """The evidence that left and right are as named: positive where knees, elbows, toes and nose agree with them."""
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
