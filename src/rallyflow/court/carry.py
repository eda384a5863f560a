"""Propagate a calibrated camera from one frame to others, by the pan, roll and zoom in the video's timeline."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from rallyflow.court.adjustment import (
    ASPECT,
    BARREL,
    CENTRE,
    FOCAL,
    MOVE,
    TURN,
    UNKNOWNS,
    barrel_of,
    distortion_of,
    jacobian,
    step_between,
    stepped,
)
from rallyflow.court.cameras import CourtCameras
from rallyflow.geometry.camera import Camera
from rallyflow.video.timeline import Timeline

PROBES = np.array([(x, y) for x in (0.15, 0.5, 0.85) for y in (0.15, 0.5, 0.85)])
"""The points whose movement stands for the background's, as shares of the picture's width and height."""
BARREL_STEP = 0.003
"""The step to which barrel distortion is rounded, about 0.1 pixels, so that many frames are undistorted in one call."""
CARRY_ERROR = 0.03
"""The standard error of the timeline's camera motion, as a share of the movement that it measures."""
TURN_AND_ZOOM = [*range(TURN.start, TURN.stop), FOCAL]


def shifts(timeline: Timeline, source: int, rows: np.ndarray) -> np.ndarray:
    """(rows, probes, 2) pixels by which sample points of the background moved from the frame `source` to `rows`."""
    probes = PROBES * (timeline.width, timeline.height)
    motions = np.linalg.solve(timeline.camera_motion[rows], timeline.camera_motion[source])
    return probes @ motions[:, :2, :2].transpose(0, 2, 1) + motions[:, None, :2, 2] - probes


def largest_shifts(timeline: Timeline, source: int, rows: ArrayLike) -> np.ndarray:
    """(rows,) the most pixels by which the background moved in x or y, from the frame `source` to each of `rows`."""
    return np.abs(shifts(timeline, source, np.asarray(rows))).max(axis=(1, 2))


def carried_errors(timeline: Timeline, source: int, rows: range, pixel_error: float) -> np.ndarray:
    """(rows,) the error in pixels of the camera of the timeline's row `source`, once propagated to each of `rows`."""
    return np.hypot(pixel_error, CARRY_ERROR * largest_shifts(timeline, source, rows))


def steps(camera: Camera, timeline: Timeline, source: int, rows: np.ndarray) -> np.ndarray:
    """(rows, 11) the camera's change of parameters, by rotation and zoom, from the timeline's row `source` to `rows`.

    The timeline holds the similarity nearest to what a turn does to the picture, so it is that which is matched.
    """
    probes = PROBES * (timeline.width, timeline.height)
    slopes = jacobian(camera, camera.position + camera.rays(probes)).reshape(-1, UNKNOWNS)[:, TURN_AND_ZOOM]
    similarities = np.array([probes * 0 + (1, 0), probes * 0 + (0, 1), probes, probes[:, ::-1] * (1, -1)]).reshape(
        4, -1
    )
    moved = shifts(timeline, source, rows).reshape(len(rows), -1)
    result = np.zeros((len(rows), UNKNOWNS))
    result[:, TURN_AND_ZOOM] = np.linalg.solve(similarities @ slopes, similarities @ moved.T).T
    result[:, FOCAL] = np.log(np.maximum(1 + result[:, FOCAL], 1e-3))
    return result


def carried(camera: Camera, timeline: Timeline, source: int, row: int) -> Camera:
    """The camera of the timeline's row `source`, moved by the pan, roll and zoom up to `row`."""
    return stepped(camera, steps(camera, timeline, source, np.array([row]))[0])


def fill(
    cameras: CourtCameras, timeline: Timeline, rows: range, source: int, camera: Camera, last: Camera | None = None
) -> None:
    """Set the cameras of the timeline's `rows`, by propagating the camera of the row `source` to each.

    If the camera of the row after them is known, what the timeline misses of it is shared out evenly over the time.
    """
    each = np.array(rows)
    moves = steps(camera, timeline, source, each)
    if last is not None:
        missed = step_between(camera, last) - steps(camera, timeline, source, np.array([rows.stop]))[0]
        moves += np.outer(np.interp(timeline.time[each], timeline.time[[source, rows.stop]], (0, 1)), missed)
    cameras.put(slice(rows.start, rows.stop), camera, np.nan)
    cameras.rotation[each] = Rotation.from_rotvec(moves[:, TURN]).as_matrix() @ camera.rotation
    cameras.position[each] += moves[:, MOVE]
    cameras.focal[each] *= np.exp(moves[:, [FOCAL]] + moves[:, [ASPECT]] * (0, 1))
    cameras.centre[each] += moves[:, CENTRE]
    if last is not None:
        barrels = barrel_of(camera) + np.round(moves[:, BARREL] / BARREL_STEP) * BARREL_STEP
        cameras.distortion[each] = [distortion_of(barrel) for barrel in barrels]


def carry_into_margins(cameras: CourtCameras, timeline: Timeline) -> CourtCameras:
    """Extend a clip's court cameras into its margins: the first and the last are propagated outwards, up to a cut."""
    wide = CourtCameras.unseen(len(timeline), cameras.width, cameras.height, timeline.first_frame)
    first, last = (cameras.frames[[0, -1]] - timeline.first_frame).tolist()
    for name, array in vars(cameras).items():
        if isinstance(array, np.ndarray):
            getattr(wide, name)[first : last + 1] = array
    segment = np.cumsum(timeline.is_cut)
    before = range(int(segment.searchsorted(segment[first])), first)
    after = range(last + 1, int(segment.searchsorted(segment[last], "right")))
    for source, rows in ((first, before), (last, after)):
        if rows and (camera := wide.at(timeline.first_frame + source)):
            fill(wide, timeline, rows, source, camera)
            wide.pixel_error[rows] = carried_errors(timeline, source, rows, wide.pixel_error[source])
    return wide
