"""What one picture cannot show: how large a lifted body is, and so how far away; and which way is up."""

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
"""The range of heights in metres that standing on a floor may give a person. Outside it, it is not their floor."""
ANKLE_M = 0.075
"""The ankle's height in metres above the floor, in standing."""
ANKLE_SD_M = 0.02


class Standing(NamedTuple):
    """A person's height, and the Z of the floor under them."""

    stature_m: float
    floor_m: float


def at_stature(lifted: Lifted, height: float) -> np.ndarray:
    """(frames, JOINTS, 3) the joints in metres from the camera, each pose as far away as makes the person this tall."""
    sizes = length(BONES @ lifted.joints).sum(axis=1)
    joints = lifted.joints / sizes[:, None, None]
    return joints * height / stature(Motion(CORE_JOINTS, joints, FPS))


def on_own_floor(lifted: Lifted, origins: np.ndarray, height: float = STATURE_M) -> Standing:
    """A person of this height, and the floor on which they then stand."""
    levels = origins[:, 2:] + at_stature(lifted, height)[:, ANKLES, 2] - lifted.raised - ANKLE_M
    return Standing(height, float(np.quantile(levels, 0.5, weights=lifted.still + 1e-3, method="inverted_cdf")))


def on_floor_at_zero(lifted: Lifted, origins: np.ndarray) -> Standing | None:
    """A person as tall as it takes to stand on a floor at zero, or None if nobody is.

    The lower the camera, the less the floor tells, and the nearer the height is to STATURE_M.
    """
    floor = on_own_floor(lifted, origins).floor_m
    slope = (on_own_floor(lifted, origins, STATURE_M + STATURE_SD_M).floor_m - floor) / STATURE_SD_M
    height = STATURE_M - floor * slope / (slope**2 + (ANKLE_SD_M / STATURE_SD_M) ** 2)
    fits = POSSIBLE_STATURES_M[0] < height < POSSIBLE_STATURES_M[1]
    return Standing(height, 0.0) if fits and abs(floor + slope * (height - STATURE_M)) < 3 * ANKLE_SD_M else None


def levelling(rays: KeypointRays, top: np.ndarray) -> np.ndarray:
    """(3, 3): the rotation that puts Z up, judged from the poses, for a picture whose top is in this direction."""
    return rotation_onto_z(unit(lift(rays.directions, rays.confidence, top, is_level=False).up.mean(axis=0)))
