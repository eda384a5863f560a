"""Telling a tilted frame from a leaning body.

A body that stands on one spot looks the same in both. So a frame counts as tilted only on other evidence: it is a
camera's frame, or the feet travel up a slope to which the body is square.
"""

import numpy as np

from rallyflow.geometry.vectors import unit
from rallyflow.motion.anatomy import plumb_line
from rallyflow.motion.motion import Motion

MIN_TILT = 4.0
"""Degrees. The line from the feet to the centre of mass is no better a plumb line than this."""
AGREEMENT = 5.0
"""Degrees within which the slope of the floor and the lean of the body are one tilt."""
MIN_TRAVEL = 0.3
"""Metres: the standard deviation of the footfalls along a direction, above which they show the floor's slope."""
MAX_ROUGHNESS = 0.04
"""Metres: the standard deviation of the lower foot about a plane, up to which that is a floor. Walking gives 0.025."""
CAMERA_DISTANCE = (1.0, 30.0)
"""Metres from a camera to a person whom it sees whole."""
CAMERA_CLEARANCE = 0.3
"""Metres. A camera is at least this far from the plane of the floor, where a world's origin lies on it."""


def frame_tilt(body: Motion, y_down: bool) -> np.ndarray:
    """The true vertical, for a body already turned so that its nearest axis is Z. Z itself unless there is evidence."""
    plumb = unit(plumb_line(body).mean(axis=0))
    if plumb[2] > 0.5:
        directions, slopes = floor_slopes(body)
        leans = -(directions @ plumb[:2]) / plumb[2]
        floor, lean = np.degrees(np.arctan([slopes, leans]))
        agree = np.abs(floor - lean) < AGREEMENT
        if np.any(agree & (np.abs(floor) > MIN_TILT)) or (y_down and _seen_from_origin(body)):
            return unit(np.r_[-np.where(np.isnan(slopes), leans, slopes) @ directions, 1])
    return np.array([0.0, 0.0, 1.0])


def floor_slopes(body: Motion) -> tuple[np.ndarray, np.ndarray]:
    """Two horizontal directions, and how the lower foot rises along each: NaN where that shows no floor."""
    left, right = body.joint("left_ankle"), body.joint("right_ankle")
    lower = np.where(left[:, 2:] < right[:, 2:], left, right)
    lower = lower - lower.mean(axis=0)
    variances, directions = np.linalg.eigh(lower[:, :2].T @ lower[:, :2] / len(lower))
    rises = lower[:, 2] @ lower[:, :2] @ directions / len(lower)
    slopes = rises / np.where(variances > MIN_TRAVEL**2, variances, np.nan)
    roughness = np.std(lower[:, 2] - lower[:, :2] @ directions @ np.nan_to_num(slopes))
    return directions.T, np.where(roughness < MAX_ROUGHNESS, slopes, np.nan)


def _seen_from_origin(body: Motion) -> bool:
    """Whether the body is where a camera at the origin, looking along what was its Z, would see it."""
    across, ahead, height = np.median(body.joint("pelvis"), axis=0)
    floor = np.median(body.positions[..., 2].min(axis=1))
    in_view = CAMERA_DISTANCE[0] < ahead < CAMERA_DISTANCE[1] and max(abs(across), abs(height)) < ahead
    return bool(in_view and abs(floor) > CAMERA_CLEARANCE)
