"""The orientations of an arm's or a leg's two segments, and of a foot, from the positions of their joints."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solveh_banded
from scipy.spatial.transform import Rotation

from rallyflow.geometry.rotations import rotation_about, rotation_between, rotation_from_axes
from rallyflow.geometry.vectors import blend, direction, dot, length, perpendicular, smoothstep
from rallyflow.motion.motion import Motion
from rallyflow.physics.body import FORWARD, LEFT, UP
from rallyflow.skeletons.joints import SIDES

STRAIGHT_SINE = 0.1
"""The sine of a knee's or elbow's bend, 6 degrees, under which the limb is too straight to show the hinge's axis."""
BENT_SINE = 0.35
"""The sine of a knee's or elbow's bend, 20 degrees, over which the hinge's axis is taken from the two bones alone."""
CLEARLY_BENT_RANGE = -np.cos(np.radians([25, 45]))
"""Minus the cosines of two knee flexions: a sideways bend under the first is noise; over the second, a twisted leg."""
TWIST_RANGE = np.cos(np.radians([150, 125]))
"""The cosines of two twists of a leg: beyond the first its knee is bent the wrong way; a dancer reaches the second."""
OVERHEAD_RANGE = -np.cos(np.radians([110, 140]))
"""Minus the cosines of two angles of a thigh from hanging down, between which it comes to count as raised overhead."""

SHOE_LEG_M = 0.9
"""The length in metres of the leg for which the shoe's sizes `HEEL_M`, `TOE_M` and `BALL_M` are given."""
HEEL_M = 0.07
"""Metres that the sole of a shoe reaches behind the ankle."""
TOE_M = 0.22
"""Metres that the sole of a shoe reaches ahead of the ankle. Any shorter, and people who bend over topple."""
BALL_M = 0.16
"""Metres ahead of the ankle at which the sole of a shoe bends."""
ANKLE_HEIGHT_RANGE_M = (0.03, 0.12)
"""The range of an ankle's height in metres above its sole. An estimate outside it comes of a wrong floor."""
UNEVEN_ANKLES_M = 0.035
"""The most metres by which one ankle may lie higher above its sole than the other, as in marker-based skeletons."""
USUAL_ANKLE_M, USUAL_FLAT_SLOPE = 0.07, np.radians(20)
"""The ankle's height in metres, and a flat foot's slope from ankle to toe in radians, if a subject never stands."""
FLAT_SLOPE_RANGE = np.radians([-5, 35])
"""The range of slopes in radians at which the line from ankle to toe can descend in a flat foot."""
LEVEL_BELOW_M = 0.12
"""The height in metres up to which a foot lies level, where the skeleton does not show how it is turned."""
FOLLOWS_SHIN_ABOVE_M = 0.35
"""The height in metres from which a foot turns with its shin, where the skeleton does not show how it is turned."""
HEADING_RANGE = (0.05, 0.35)
"""Two cosines of how far a foot points ahead: under the first it takes its knee's heading; over the second, its own."""
TOE_OUT = np.radians(10)
"""Radians by which a foot on the floor points further out than its knee: the median of motion capture with toes."""
TURNING_COSTS = (3, 1000)
"""The least-squares weights on a free and a planted foot's turn per frame, against 1 on its angle from the knee."""
MAX_FOOT_TURN = np.radians(35)
"""Radians that a planted foot can point away from its knee before it is dragged round."""


@dataclass(frozen=True)
class Foot:
    """A fitted foot: the ends of its sole, and its orientation in each frame."""

    orientation: Rotation
    heel: np.ndarray
    """(3,) metres from the ankle to the back of the sole, in the foot's axes."""
    toe: np.ndarray
    """(3,) metres from the ankle to the front of the sole, in the foot's axes."""


def pitch(radians: np.ndarray) -> Rotation:
    """Rotations by these angles about the body's leftward axis. A positive one lowers the toes, or bends the knee."""
    return rotation_about(LEFT, radians)


def limb_orientations(
    rest: Rotation, upper: np.ndarray, lower: np.ndarray, is_leg: bool, reach: np.ndarray | None = None
) -> tuple[Rotation, Rotation]:
    """The orientations of a limb's upper and lower segment, by two-bone inverse kinematics.

    `upper` and `lower` are the (frames, 3) bones, and `rest` is the orientation from which the limb swings without
    twisting. The limb's far end lands exactly on `reach`, which by default is where the bones put it.
    """
    reach = upper + lower if reach is None else reach
    flexion_sign = 1 if is_leg else -1
    untwisted_axis = rotation_between(rest.apply(-UP), direction(upper)).apply(rest.apply(LEFT))
    bend = np.cross(direction(upper), direction(lower)) * flexion_sign
    sine = length(bend, keepdims=True)
    if is_leg:
        # A thigh gets overhead by flexion, wherever the shortest swing would go.
        overhead = smoothstep(dot(rest.apply(UP), direction(upper)), *OVERHEAD_RANGE)
        untwisted_axis = blend(untwisted_axis, perpendicular(rest.apply(LEFT), direction(upper)), overhead)
        # An arm can twist to any side. A leg is turned out only if its knee is clearly bent, and not backwards.
        flexion = -dot(direction(upper), direction(lower))
        is_twisted = smoothstep(flexion, *CLEARLY_BENT_RANGE) * smoothstep(
            dot(direction(bend), untwisted_axis), *TWIST_RANGE
        )
        sine = dot(bend, untwisted_axis)
        sine += is_twisted * (1 - sine)
    hinge_axis = blend(untwisted_axis, direction(bend), smoothstep(sine, STRAIGHT_SINE, BENT_SINE))
    sign = np.where(sine < -BENT_SINE, -1, 1) * flexion_sign

    straight = rotation_from_axes(y=hinge_axis, z=-reach)
    upper_m = length(upper, keepdims=True)
    lower_m = length(lower, keepdims=True)
    reach_m = np.maximum(length(reach, keepdims=True), 1e-6)
    return (
        straight * pitch(-sign * _triangle_angle(upper_m, reach_m, lower_m)),
        straight * pitch(sign * _triangle_angle(lower_m, reach_m, upper_m)),
    )


def fit_foot(
    motion: Motion, flat: np.ndarray, side: str, shin: Rotation, leg_m: float, ball_m: float, swing: np.ndarray | None
) -> Foot:
    """Fit one foot's sole and orientation to the joints that the skeleton has, in a motion whose floor is at zero.

    `ball_m` is how far ahead of the ankle it bends, or 0 for a rigid foot. `flat` and `swing` are from `Ground`.
    With `swing`, the floor holds a planted foot that has no toe joint; without it, that foot turns with its knee.
    """
    ankle = motion.joint(f"{side}_ankle")
    ankle_height = _ankle_height(motion, flat, side)
    heel = np.array([-HEEL_M * leg_m / SHOE_LEG_M, 0, -ankle_height])
    toe = np.array([TOE_M * leg_m / SHOE_LEG_M, 0, -ankle_height])
    lift = ankle[:, 2:] - ankle_height
    aloft = smoothstep(lift, LEVEL_BELOW_M, FOLLOWS_SHIN_ABOVE_M)
    if f"{side}_toe" in motion.joints:
        to_toe = direction(motion.joint(f"{side}_toe") - ankle)
        return Foot(_foot_from_toe(to_toe, flat[:, SIDES.index(side)], shin, aloft), heel, toe)
    foot = _foot_from_shin(lift, ball_m or toe[0], shin, aloft)
    if swing is None:
        return Foot(foot, heel, toe)
    outwards = rotation_about(UP, (TOE_OUT if side == "left" else -TOE_OUT) * (1 - aloft))
    planted = (1 - swing[:, SIDES.index(side)]) * (1 - aloft[:, 0])
    return Foot(_held_by_floor(outwards * foot, ankle, ball_m or toe[0], planted), heel, toe)


def _triangle_angle(side: np.ndarray, other: np.ndarray, opposite: np.ndarray) -> np.ndarray:
    """Radians between two sides of a triangle, by the law of cosines."""
    return np.arccos(np.clip((side**2 + other**2 - opposite**2) / (2 * side * other), -1, 1))


def _ankle_height(motion: Motion, flat: np.ndarray, side: str) -> float:
    """Metres from the sole up to the ankle."""
    ankles = {name: motion.joint(f"{name}_ankle")[frames, 2] for name, frames in zip(SIDES, flat.T, strict=True)}
    heights = {name: np.median(ankle) if len(ankle) else USUAL_ANKLE_M for name, ankle in ankles.items()}
    return float(np.clip(min(heights[side], min(heights.values()) + UNEVEN_ANKLES_M), *ANKLE_HEIGHT_RANGE_M))


def _foot_from_toe(to_toe: np.ndarray, flat: np.ndarray, shin: Rotation, aloft: np.ndarray) -> Rotation:
    """The orientation of a foot that points at its toe joint, less the slope of that line while the foot is flat."""
    knee_axis = shin.apply(LEFT)
    level_left = np.cross(blend(UP, shin.apply(UP), aloft), to_toe)
    # A foot that points straight down, as it does on leaving the floor, has no heading of its own.
    has_heading = smoothstep(dot(level_left, knee_axis), *HEADING_RANGE)
    left = perpendicular(blend(knee_axis, direction(level_left), has_heading), to_toe)
    slope = np.median(np.arcsin(-to_toe[flat, 2])) if flat.any() else USUAL_FLAT_SLOPE
    flat_slope = np.clip(slope, *FLAT_SLOPE_RANGE)
    return rotation_from_axes(y=left, z=np.cross(to_toe, left)) * pitch(-flat_slope)


def _foot_from_shin(lift: np.ndarray, toe_m: float, shin: Rotation, aloft: np.ndarray) -> Rotation:
    """The orientation of a foot with no toe joint: at right angles to the shin, but level when on the floor."""
    left = blend(perpendicular(shin.apply(LEFT), UP), shin.apply(LEFT), aloft)
    level = rotation_from_axes(y=left, z=perpendicular(UP, left))
    ahead = (level.inv() * shin).apply(FORWARD)
    shin_pitch = np.arctan2(-ahead[:, 2:], ahead[:, :1])
    pitch_on_toe = np.arcsin(np.clip(lift / toe_m, 0, 1))
    return level * pitch(np.clip(shin_pitch, -pitch_on_toe, pitch_on_toe))


def _held_by_floor(foot: Rotation, ankle: np.ndarray, ball_m: float, planted: np.ndarray) -> Rotation:
    """A foot's orientation, with its ball held still as far as it is `planted`, from 0 to 1 in each frame.

    An ankle that moves sideways then turns the foot about its ball, and a still one leaves it as it is. The headings
    are the least-squares compromise between that and following the knee.
    """
    left, planted = foot.apply(LEFT), np.minimum(planted[1:], planted[:-1])
    headings = np.unwrap(np.arctan2(left[:, 1], left[:, 0]))
    turns = -planted * np.vecdot(np.diff(ankle, axis=0)[:, :2], left[1:, :2]) / ball_m
    grip = np.exp(np.interp(planted, (0, 1), np.log(TURNING_COSTS)))
    bands = [np.r_[0, -grip], 1 + np.r_[0, grip] + np.r_[grip, 0]]
    held = solveh_banded(bands, headings - np.diff(grip * turns, prepend=0, append=0))
    return rotation_about(UP, np.clip(held - headings, -MAX_FOOT_TURN, MAX_FOOT_TURN)) * foot
