"""Estimate the direction of gravity in a motion with tilted axes, from the floor under its steps and its balance.

Each is a normal distribution over the axes' two slopes. A walk shows the floor well along its path, and someone who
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
"""Seconds over which a joint's velocity is differenced in finding the vertical, to even out jitter."""
STILL_M_S = 0.25
"""The speed in m/s under which a foot's joint may be on the floor."""
STILLEST_SHARE = 0.2
"""The share of a foot joint's frames, its slowest, that count as on the floor: a runner's foot is never still."""
MAX_FOOTFALLS = 600
"""The most foot contacts, sampled over a motion, to which the floor's plane is fitted."""
FOOTFALL_M = 0.016
"""The standard deviation in metres of a joint's height from one footfall to the next."""
SIDE_M = 0.02
"""The standard deviation in metres of a skeleton's bias in height between a left and a right foot joint."""
OUTLIER_WIDTHS = (8, 4, 2, 2)
"""For each pass of the robust fit of the floor's plane, the standard deviations above it at which a foot contact keeps
a quarter of its weight. Below, it is twice as many, as a foot may rest on something but not in the floor."""
LEVELLED_SLOPE = 0.05
"""The prior standard deviation of a roughly levelled floor's slope, which steadies its fit against outliers."""
RAISED_M = (0.1, 0.2)
"""The heights in metres above the lower foot between which the other foot's share of the weight fades to zero."""
SWINGING_M_S = 0.3
"""The speed in m/s at which a foot is taken to bear half as much of the body's weight as a still one."""
BALANCE_M = 0.025
"""The standard deviation in metres of a standing body's mean centre of mass from the point above its soles."""
STANCE_SHARE = 0.17
"""The extra standard deviation of the centre of mass along the line between the feet, as a share of its length."""
BRIEF_M_S = 0.03
"""The extra standard deviation in metres of the mean centre of mass over 1 s of standing; it falls as 1 / time."""
STANDING_LEG = 0.82
"""The least height of the hips above the lower foot, in leg lengths, at which a person stands and does not sit."""
STRAIGHT_SHARE = 0.94
"""The least distance from ankles to shoulders, as a share of its full length, at which a body counts as straight."""
UPRIGHT_DEGREES = 50.0
"""The largest angle in degrees of a straight body from the assumed up axis at which it counts as standing."""
CAMERA_SLOPES = np.tan(np.radians([4, 15]))
"""The standard deviations of a camera's roll and of its pitch, as slopes."""
FLOOR_SLOPE = np.tan(np.radians(0.3))
"""The prior standard deviation of a real floor's slope, as rise over run."""
CLEAR_DEVIATIONS = 2.5
"""Standard deviations by which the estimated vertical must differ from a camera's up axis to count as a tilt."""
SEATED_DOUBT_DEG = 16.0
"""The uncertainty in degrees of the vertical estimated from someone who never stands, whose feet rest anywhere."""
TRAVELLED_SLOPE = np.tan(np.radians(1.5))
"""The largest standard deviation of a floor's fitted slope at which the feet have travelled enough to show it."""
MIN_SLOPE = np.tan(np.radians(4))
"""The least floor slope, as rise over run, that is taken for a tilt of the axes, where those are no camera's."""
SAME_SLOPE = np.tan(np.radians(5))
"""The largest difference between the floor's slope and the body's lean, as slopes, for both to be one axis tilt."""
ROUNDS = 3
"""The iterations of estimating a motion's vertical, each finding the foot contacts in the last one's axes."""


class Evidence(NamedTuple):
    """A Gaussian over the (2,) horizontal components of the estimated vertical, in information form."""

    information: np.ndarray
    """(2, 2) the inverse covariance of an estimate of the vertical, which is zero along an unknown direction."""
    pull: np.ndarray
    """(2,) the information vector of a Gaussian estimate of the vertical: its inverse covariance times its mean."""


NO_EVIDENCE = Evidence(np.zeros((2, 2)), np.zeros(2))


@dataclass(frozen=True)
class Vertical:
    direction: np.ndarray
    """(3,) the estimated direction against gravity, as a unit vector in a motion file's axes."""
    doubt_deg: float
    """The uncertainty in degrees of an estimated vertical: two standard deviations, in its least certain direction."""
    is_tilted: bool
    """Whether a motion's estimated vertical differs significantly from its Z axis."""


def find_vertical(body: Motion, is_camera: bool) -> Vertical:
    """Estimate the true vertical of a motion in metres, whose Z is the coordinate axis nearest to it.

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
    """A Gaussian estimate of a motion's vertical, from a robust plane through the points where its feet rest."""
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
    """A Gaussian estimate of a motion's vertical, from balance: the mean line from the soles to the centre of mass."""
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
    """The (3,) position in metres of a foot's joint at its lowest, for each time that it comes to rest."""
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
    """(3, 3) the rotation, with axes in rows, that takes `up` to Z and stays near the original axes."""
    across = unit(np.cross([0, 1, 0], up))
    return np.array([across, np.cross(up, across), up])
