"""The true vertical of a frame that may be tilted, from the floor under the footfalls and the balance of the body.

Each is a normal distribution over the frame's two slopes. A walk shows the floor well along its path, and someone who
stands in place shows it only between the feet. Their weight is over those feet, which gives the rest to a few degrees.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rallyflow.geometry.vectors import Z_AXIS, degrees_between, length, smoothstep, unit
from rallyflow.motion.anatomy import LEG_AND_TRUNK_SHARE, SOLE_AHEAD, mass_centre, stature
from rallyflow.motion.contacts import is_foot
from rallyflow.motion.gaps import runs
from rallyflow.motion.motion import Motion
from rallyflow.skeletons.joints import SIDES, part_of
from rallyflow.tennis import GRAVITY

SPEED_S = 0.1
"""Seconds over which a joint's speed is taken, which evens out an estimator's jitter."""
STILL_M_S = 0.25
"""The speed in m/s under which a foot's joint may be on the floor."""
STILLEST_SHARE = 0.2
"""The share of its slowest frames in which a foot's joint may be on the floor, as a runner's foot is never still."""
MAX_FOOTFALLS = 600
"""The most footfalls that the floor is fitted to. Spread over a long motion, they serve as well as all would."""
FOOTFALL_M = 0.016
"""The standard deviation in metres of a joint's height from one footfall to the next."""
SIDE_M = 0.02
"""The standard deviation in metres by which a skeleton has a joint of one foot higher than the other's."""
OUTLIER_WIDTHS = (8, 4, 2, 2)
"""In each pass of the fit, the standard deviations above the plane at which a footfall keeps a quarter of its weight.
Below the plane it is twice as many, as a foot may rest on something but not in the floor."""
LEVELLED_SLOPE = 0.05
"""The slope that is likely left in a roughly levelled frame. It steadies the plane while outliers are sought."""
RAISED_M = (0.1, 0.2)
"""Metres above the lower foot between which the other comes to bear nothing."""
SWINGING_M_S = 0.3
"""The speed in m/s at which a foot bears half as much as a still one."""
BALANCE_M = 0.025
"""The standard deviation in metres of the weight's mean place over the soles, in any direction."""
STANCE_SHARE = 0.17
"""The added standard deviation of the weight's place along the line between the feet, as a share of its length."""
BRIEF_M_S = 0.03
"""The added standard deviation in metres of the weight's place in a motion of one second. It falls with time."""
STANDING_LEG = 0.82
"""The share of a leg's length that the hips are above the feet, at least, in someone whom only the feet bear."""
STRAIGHT_SHARE = 0.94
"""The share of their greatest distance that the shoulders keep from the ankles in a straight body."""
UPRIGHT_DEGREES = 50.0
"""Degrees from the frame's nearest axis within which a straight body stands."""
CAMERA_SLOPES = np.tan(np.radians([4, 15]))
"""The standard deviations of a camera's roll and of its pitch, as slopes."""
FLOOR_SLOPE = np.tan(np.radians(0.3))
"""The standard deviation of a floor's own slope."""
CLEAR_DEVIATIONS = 2.5
"""Standard deviations from a camera's own axis at which the vertical is clearly another."""
SEATED_DOUBT_DEG = 16.0
"""The vertical's doubt in degrees for someone who never stands: their feet rest anywhere, and bear little weight."""
TRAVELLED_SLOPE = np.tan(np.radians(1.5))
"""The standard deviation of a floor's slope under which the feet have travelled far enough to show it."""
MIN_SLOPE = np.tan(np.radians(4))
"""In a frame that is no camera's, a gentler slope is left to the checks. The body is no better a plumb line."""
SAME_SLOPE = np.tan(np.radians(5))
"""The most by which the slope of the floor and the lean of the body differ, if both are one tilt."""
ROUNDS = 3
"""The iterations of finding the vertical. Which foot is down depends on it, so each uses the last one's frame."""


class Evidence(NamedTuple):
    """A normal distribution over the (2,) horizontal part of the vertical, in information form."""

    information: np.ndarray
    """(2, 2) the information matrix: the inverse covariance, which is zero along a direction that is not known."""
    pull: np.ndarray
    """(2,) the information vector: the information matrix times the mean."""


NO_EVIDENCE = Evidence(np.zeros((2, 2)), np.zeros(2))


@dataclass(frozen=True)
class Vertical:
    direction: np.ndarray
    """(3,) the true vertical, as a unit vector in the file's frame."""
    doubt_deg: float
    """Degrees within which the vertical is likely right: two standard deviations, in its least sure direction."""
    is_tilted: bool
    """Whether the vertical clearly differs from the frame's Z."""


def find_vertical(body: Motion, is_camera: bool) -> Vertical:
    """The vertical for a body in metres, in a frame whose Z is the axis nearest to it.

    A camera, which looks along Y, is likely to be tilted. Any other frame is taken to be level unless the feet travel
    over a slope to which the body is square: on one spot, a tilted frame cannot be told from a lean.
    """
    up = _first_guess(body)
    prior = np.diag((CAMERA_SLOPES if is_camera else CAMERA_SLOPES[[1, 1]]) ** -2)
    for _ in range(ROUNDS):
        axes = _axes_about(up)
        level = replace(body, positions=body.positions @ axes.T)
        own_z, floor, balance = axes[:2, 2], _floor_evidence(level), _balance_evidence(level)
        information = prior + floor.information + balance.information
        mean = np.linalg.solve(information, prior @ own_z + floor.pull + balance.pull)
        up = unit(np.r_[mean, 1] @ axes)
    tilt = mean - own_z
    doubt_deg = 2 * np.degrees(np.linalg.eigvalsh(information).min() ** -0.5)
    is_tilted = tilt @ information @ tilt > CLEAR_DEVIATIONS**2
    if not is_camera:
        is_tilted = _is_square_to_slope(own_z, floor, balance)
    return Vertical(up, max(doubt_deg, SEATED_DOUBT_DEG * (1 - _stands(level).mean())), bool(is_tilted))


def _is_square_to_slope(own_z: np.ndarray, floor: Evidence, balance: Evidence) -> bool:
    """Whether the floor clearly slopes, in the direction in which it is best known, and the body leans with it."""
    precisions, directions = np.linalg.eigh(floor.information)
    if precisions[-1] < TRAVELLED_SLOPE**-2 or not balance.information.any():
        return False
    along = directions[:, -1]
    slope, lean = along @ floor.pull / precisions[-1], along @ np.linalg.solve(*balance)
    tilt = abs(slope - along @ own_z)
    return bool(tilt > MIN_SLOPE and abs(lean - slope) < min(tilt / 2, SAME_SLOPE))


def _floor_evidence(body: Motion) -> Evidence:
    """The evidence on the vertical from the plane through the footfalls. One on something higher counts for little."""
    joints = [name for name in body.joints if is_foot(name)]
    falls = [(index, point) for index, name in enumerate(joints) for point in _footfalls(body, name)]
    falls = falls[:: len(falls) // MAX_FOOTFALLS + 1]
    if len(falls) < 2:
        return NO_EVIDENCE
    joint, points = np.eye(len(joints))[[index for index, _ in falls]], np.array([point for _, point in falls])
    points -= points.mean(axis=0)
    parts = np.array([[part_of(a) == part_of(b) for a in joints] for b in joints])
    # A height is the slope's, plus that of its joint above the sole, which is nearly the same in both feet.
    offsets = np.linalg.inv(parts + SIDE_M**2 * np.eye(len(joints)))
    design, towards_level = np.c_[-points[:, :2], joint], np.diag([LEVELLED_SLOPE**-2] * 2 + [0] * len(joints))
    misses = points[:, 2] - joint @ [np.quantile(points[each > 0, 2], 0.25) if each.any() else 0 for each in joint.T]
    for width in OUTLIER_WIDTHS:
        weights = FOOTFALL_M**-2 / (1 + (np.where(misses > 0, misses, misses / 2) / (width * FOOTFALL_M)) ** 2) ** 2
        normal, pull = design.T * weights @ design, design.T * weights @ points[:, 2]
        normal[2:, 2:] += offsets
        misses = points[:, 2] - design @ np.linalg.solve(normal + towards_level, pull)
    known = normal[:2, 2:] @ np.linalg.inv(normal[2:, 2:])
    information, pull = normal[:2, :2] - known @ normal[2:, :2], pull[:2] - known @ pull[2:]
    blur = np.linalg.inv(np.eye(2) + FLOOR_SLOPE**2 * information)
    return Evidence(blur @ information, blur @ pull)


def _balance_evidence(body: Motion) -> Evidence:
    """The evidence on the vertical from the body's balance: the mean line from the soles to the centre of mass."""
    left, right = ankles = np.array([body.joint(f"{side}_ankle") for side in SIDES])
    stands = _stands(body)
    if stands.sum() < max(2, SPEED_S * body.fps):
        return NO_EVIDENCE
    speeds = np.array([length(_velocities(ankle, body.fps)) for ankle in ankles])
    lifted = smoothstep(ankles[..., 2] - ankles[..., 2].min(axis=0), *RAISED_M)
    bearing = (1 - lifted) / (speeds**2 + SWINGING_M_S**2)
    on_left = (bearing[0] / bearing.sum(axis=0))[:, None]
    forward = unit(np.cross(body.joint("left_hip") - body.joint("right_hip"), Z_AXIS))
    centre = mass_centre(body)
    rising = (centre - on_left * left - (1 - on_left) * right - SOLE_AHEAD * stature(body) * forward)[stands].mean(
        axis=0
    )
    pushed = np.gradient(_velocities(centre, body.fps), axis=0)[stands].mean(axis=0) * body.fps
    between = ((left - right) * 4 * on_left * (1 - on_left))[stands, :2].mean(axis=0)
    spread = BALANCE_M**2 + (BRIEF_M_S * body.fps / stands.sum()) ** 2
    information = np.linalg.inv(spread * np.eye(2) + STANCE_SHARE**2 * np.outer(between, between)) * rising[2] ** 2
    return Evidence(information, information @ (rising[:2] / rising[2] - pushed[:2] / GRAVITY))


def _stands(body: Motion) -> np.ndarray:
    """(frames,) whether the hips are so high over the feet that no seat bears them."""
    legs = length(body.middle("hip") - body.middle("knee")) + length(body.middle("knee") - body.middle("ankle"))
    lower = np.minimum(body.joint("left_ankle"), body.joint("right_ankle"))
    return (body.middle("hip") - lower)[:, 2] > STANDING_LEG * np.median(legs)


def _first_guess(body: Motion) -> np.ndarray:
    """(3,) a first guess at the vertical: along the body where it is straight and roughly upright, or else Z."""
    rising = body.middle("shoulder") - body.middle("ankle")
    is_straight = length(rising) > STRAIGHT_SHARE * LEG_AND_TRUNK_SHARE * stature(body)
    stands = is_straight & (degrees_between(rising, Z_AXIS) < UPRIGHT_DEGREES)
    return unit(rising[stands].mean(axis=0)) if stands.any() else Z_AXIS


def _footfalls(body: Motion, joint: str) -> list[np.ndarray]:
    """(3,) where a joint is lowest, for each time that it comes to rest."""
    path = body.joint(joint)
    speeds = length(_velocities(path, body.fps))
    rests = (path[run] for run in runs(speeds <= max(STILL_M_S, np.quantile(speeds, STILLEST_SHARE))))
    return [rest[rest[:, 2] <= np.quantile(rest[:, 2], 0.5)].mean(axis=0) for rest in rests]


def _velocities(path: np.ndarray, fps: float) -> np.ndarray:
    """(frames, 3) a path's velocity in m/s over `SPEED_S` about each frame, or as much of that as there is."""
    frames, half = np.arange(len(path)), max(1, round(SPEED_S * fps / 2))
    before, after = np.maximum(frames - half, 0), np.minimum(frames + half, len(path) - 1)
    return (path[after] - path[before]) * fps / np.maximum(after - before, 1)[:, None]


def _axes_about(up: np.ndarray) -> np.ndarray:
    """(3, 3) the axes, in rows, that have `up` for Z and are nearest to the frame's own."""
    across = unit(np.cross([0, 1, 0], up))
    return np.array([across, np.cross(up, across), up])
