"""The joint positions and segment orientations of a smoothed motion, for inverse dynamics and joint angles."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from rallyflow.biomechanics.smoothing import cutoff_for, low_pass, resampled
from rallyflow.geometry.rotations import rotation_from_axes
from rallyflow.geometry.vectors import direction, length, perpendicular
from rallyflow.motion.ground import Ground
from rallyflow.motion.motion import Motion
from rallyflow.motion.settings import FPS
from rallyflow.physics.body import LEFT, UP
from rallyflow.physics.fitting import fit_body
from rallyflow.skeletons.joints import SIDES

STRAIGHT_KNEE = 0.5
"""The sine of knee flexion below which the knee's axis is taken more from foot and pelvis than from the bend."""
WAIST_SHARE = 0.28
"""The waist's distance from the hips, as a share of the distance from hips to shoulders."""
SKULL_SHARE = 0.22
"""The distance from the base of the neck to the head's centre of mass, in leg lengths."""
HEEL_SHARE = 0.06
"""How far behind the ankle the heel bears weight, in lengths of the leg."""
BALL_SHARE = 0.144
"""How far ahead of the ankle the ball of the foot bears weight, in lengths of the leg."""

Columns = dict[str, np.ndarray]
"""A table's columns by name, each of (frames,) values. NaN is an empty cell."""


@dataclass(frozen=True)
class Posture:
    """A low-pass filtered motion as joint positions and segment orientations, at its own rate, in metres with Z up."""

    source: Motion
    points: dict[str, np.ndarray]
    """(frames, 3) paths by name: the source's joints, with the `skull` and each foot's `heel` and `ball` on its sole.
    The `pelvis` is between the hips and the `spine` is the waist, wherever a skeleton has its own. The `chest` is
    where the skeleton's back bends."""
    orientations: dict[str, Rotation]
    """Each body segment's orientation in each frame, by its proximal joint. Standing, X is forward, Y left, Z up."""
    floor: np.ndarray
    """(frames,) the height of the floor under the body, as Z in metres."""
    belt: np.ndarray
    """(3,) the velocity in m/s at which the floor moves, as on a treadmill."""
    leg_m: float
    """The leg's length in metres, from hip to ankle."""
    cutoff_hz: float

    @property
    def fps(self) -> float:
        return self.source.fps

    @property
    def time(self) -> np.ndarray:
        """(frames,) each frame's time in seconds, on the motion file's clock."""
        return self.source.start_s + np.arange(len(self.source)) / self.fps


def find_posture(source: Motion, ground: Ground) -> Posture:
    cutoff_hz = cutoff_for(source)
    motion = replace(source, positions=low_pass(source.positions.astype(float), source.fps, cutoff_hz))
    floor = ground.floor_under(motion)
    flat = resampled(ground.flat, np.arange(len(ground.flat)) / FPS, np.arange(len(motion)) / motion.fps) > 0.5
    on_floor = replace(motion, positions=motion.positions - floor[:, None, None] * UP)
    body, orientations = fit_body(on_floor, flat, has_toes=True)

    points = {name: motion.joint(name) for name in motion.joints} | {"pelvis": motion.middle("hip")}
    trunk_m = np.median(length(motion.middle("shoulder") - points["pelvis"]))
    points["spine"] = points["pelvis"] + orientations["pelvis"].apply(WAIST_SHARE * trunk_m * UP)
    points["chest"] = points["pelvis"] + orientations["pelvis"].apply(body.offset("spine"))
    points["skull"] = points["thorax"] + orientations["thorax"].apply(SKULL_SHARE * body.leg_m * UP)
    for side in SIDES:
        orientations |= _leg(motion, side, orientations)
        for part, ahead in (("heel", -HEEL_SHARE), ("ball", BALL_SHARE)):
            offset = [ahead * body.leg_m, 0, body.offset(f"{side}_heel")[2]]
            points[f"{side}_{part}"] = points[f"{side}_ankle"] + orientations[f"{side}_ankle"].apply(offset)
    return Posture(source, points, orientations, floor, ground.belt, body.leg_m, cutoff_hz)


def _leg(motion: Motion, side: str, rough: dict[str, Rotation]) -> dict[str, Rotation]:
    """The orientations of a thigh and a shank, exactly along their bones, so that the knee may hyperextend."""
    hip, knee, ankle = (motion.joint(f"{side}_{part}") for part in ("hip", "knee", "ankle"))
    thigh, shank = direction(hip - knee), direction(knee - ankle)
    usual = perpendicular(rough["pelvis"].apply(LEFT) + rough[f"{side}_ankle"].apply(LEFT), direction(hip - ankle))
    bend = np.cross(thigh, shank)
    axis = length(bend, keepdims=True) * bend + STRAIGHT_KNEE**2 * usual
    return {f"{side}_hip": rotation_from_axes(axis, thigh), f"{side}_knee": rotation_from_axes(axis, shank)}
