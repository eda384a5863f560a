"""A first guess at the targets: the reference, with its feet put on the floor or clear of it.

Even in good motion capture a planted foot is a centimetre or two off the floor, and a swinging one brushes it. The
search would spend most of its budget on that. Only motor targets are changed here, never what they are scored against.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d
from scipy.spatial.transform import Rotation

from rallyflow.motion.motion import SIDES
from rallyflow.physics.body import Body
from rallyflow.physics.geometry import UP, norm, pitch, ramp
from rallyflow.physics.limbs import limb_frames

REACH_M = 0.04
"""The most that a foot is moved, and the pelvis lowered."""
CLEARANCE_M = 0.05
"""How high a swinging foot is aimed. At 3.5 cm a jogger sometimes trips."""
PLANTED_M_S, SWINGING_M_S = 0.3, 1.2
"""A foot whose slower end moves at under the first speed is put down, and one over the second is lifted."""
SMOOTHING_FRAMES = 0.8
STRAIGHT = 0.998
"""The share of its length to which a leg is stretched before the pelvis is lowered to meet the foot."""


def ground(
    body: Body, root: np.ndarray, frames: dict[str, Rotation], fps: float
) -> tuple[np.ndarray, dict[str, Rotation]]:
    """The root's path and the segments' frames, changed in the legs alone."""
    legs, grounded = {}, dict(frames)
    for side in SIDES:
        thigh = frames[f"{side}_hip"].apply(body.offset(f"{side}_knee"))
        shin = frames[f"{side}_knee"].apply(body.offset(f"{side}_ankle"))
        ankle = root + frames["pelvis"].apply(body.offset(f"{side}_hip")) + thigh + shin
        ends = body.offset(f"{side}_heel"), body.offset(f"{side}_toe")
        grounded[f"{side}_ankle"], lift = _place_foot(ankle, frames[f"{side}_ankle"], *ends, fps)
        legs[side] = thigh, shin, thigh + shin + lift * UP

    short = np.maximum(*(norm(reach) - STRAIGHT * (norm(thigh) + norm(shin)) for thigh, shin, reach in legs.values()))
    drop = _smooth(maximum_filter1d(np.clip(short, 0, REACH_M), 5, axis=0), 2) * UP
    for side, (thigh, shin, reach) in legs.items():
        rest = frames[f"{side}_hip"]
        grounded[f"{side}_hip"], grounded[f"{side}_knee"] = limb_frames(rest, thigh, shin, True, reach + drop)
    return root - drop, grounded


def _place_foot(
    ankle: np.ndarray, foot: Rotation, heel: np.ndarray, toe: np.ndarray, fps: float
) -> tuple[Rotation, np.ndarray]:
    """The foot's new frames, and (frames, 1) how far to raise its ankle."""
    sole = np.stack([ankle + foot.apply(heel), ankle + foot.apply(toe)])
    speed = norm(np.gradient(sole, axis=1)[..., :2]).min(axis=0) * fps
    swinging = ramp(speed, PLANTED_M_S, SWINGING_M_S)

    # Toes bend and a box does not: tip it up, at most until it is level, before lifting the leg.
    lever = np.maximum(norm(foot.apply(toe)[:, :2]), toe[0] / 2)
    slope = np.arcsin(np.clip((sole[0, :, 2:] - sole[1, :, 2:]) / (toe[0] - heel[0]), 0, 1))
    foot = foot * pitch(
        -_smooth(np.clip((swinging * CLEARANCE_M - sole[1, :, 2:]) / lever, 0, slope), SMOOTHING_FRAMES)
    )

    height = ankle[:, 2:] + np.minimum(foot.apply(heel), foot.apply(toe))[:, 2:]
    settle = -height * (1 - ramp(height, REACH_M * 0.6, REACH_M * 1.5))
    clear = np.maximum(CLEARANCE_M - height, 0)
    return foot, _smooth(np.clip((1 - swinging) * settle + swinging * clear, -REACH_M, 2 * REACH_M), SMOOTHING_FRAMES)


def _smooth(values: np.ndarray, frames: float) -> np.ndarray:
    return gaussian_filter1d(values, frames, axis=0, mode="nearest")
