"""Resolve what one camera cannot show of a lifted body: its scale and distance, and the direction of gravity."""

from typing import NamedTuple

import numpy as np

from rallyflow.geometry.rotations import rotation_onto_z
from rallyflow.geometry.vectors import length, unit
from rallyflow.motion.anatomy import stature
from rallyflow.motion.lifting.keypoint_rays import KeypointRays
from rallyflow.motion.lifting.lifter import Lifted, lift
from rallyflow.motion.lifting.windows import ANKLES, FPS, JOINTS
from rallyflow.motion.motion import Motion
from rallyflow.skeletons.joints import CORE_JOINTS, bones

PARENTS, CHILDREN = np.array([[CORE_JOINTS.index(name) for name in bone] for bone in bones(CORE_JOINTS)]).T
BONES = np.eye(JOINTS)[CHILDREN] - np.eye(JOINTS)[PARENTS]
"""(bones, JOINTS) the matrix that turns a pose into its bones as vectors."""
STATURE_M = 1.72
"""An adult's usual height in metres, as `anatomy.stature` measures it."""
STATURE_SD_M = 0.15
POSSIBLE_STATURES_M = (1.0, 2.3)
"""The range of a person's height in metres, as implied by standing on a given floor, within which that is accepted."""
ANKLE_M = 0.075
"""The ankle's height in metres above the floor, in standing."""
ANKLE_SD_M = 0.02


class Standing(NamedTuple):
    """A lifted person's height, and the Z of the floor under them, both in metres."""

    stature_m: float
    floor_m: float


def at_stature(lifted: Lifted, height: float) -> np.ndarray:
    """(frames, JOINTS, 3) lifted joints in metres from the camera, scaled so that the person is `height` tall."""
    sizes = length(BONES @ lifted.joints).sum(axis=1)
    joints = lifted.joints / sizes[:, None, None]
    return joints * height / stature(Motion(CORE_JOINTS, joints, FPS))


def on_own_floor(lifted: Lifted, origins: np.ndarray, height: float = STATURE_M) -> Standing:
    """The floor on which a lifted person stands if they are `height` metres tall, with that height."""
    levels = origins[:, 2:] + at_stature(lifted, height)[:, ANKLES, 2] - lifted.raised - ANKLE_M
    return Standing(height, float(np.quantile(levels, 0.5, weights=lifted.still + 1e-3, method="inverted_cdf")))


def on_floor_at_zero(lifted: Lifted, origins: np.ndarray) -> Standing | None:
    """The height at which a lifted person stands on a floor at Z = 0; None if no plausible height does.

    The lower the camera, the less the floor tells, and the nearer the height is to STATURE_M.
    """
    floor = on_own_floor(lifted, origins).floor_m
    slope = (on_own_floor(lifted, origins, STATURE_M + STATURE_SD_M).floor_m - floor) / STATURE_SD_M
    height = STATURE_M - floor * slope / (slope**2 + (ANKLE_SD_M / STATURE_SD_M) ** 2)
    fits = POSSIBLE_STATURES_M[0] < height < POSSIBLE_STATURES_M[1]
    return Standing(height, 0.0) if fits and abs(floor + slope * (height - STATURE_M)) < 3 * ANKLE_SD_M else None


def levelling(rays: KeypointRays, top: np.ndarray) -> np.ndarray:
    """(3, 3) the rotation to Z up, by the vertical that the lifting network sees in the poses. `top` is the image's."""
    return rotation_onto_z(unit(lift(rays.directions, rays.confidence, top, is_level=False).up.mean(axis=0)))
