"""The ball's detections as rays in court coordinates, so that a fit need not know how the camera moved."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rallyflow.ball.track import BallTrack, capture_times
from rallyflow.court.calibration import CORNERS
from rallyflow.court.cameras import CourtCameras
from rallyflow.geometry.camera import Camera
from rallyflow.geometry.vectors import Z_AXIS, dot, length, unit

REFERENCE_SIDE = 720
"""The shorter side, in pixels, of the frame in which ball detections' errors are given, whatever the video's size."""
BLUR_SHARE = 0.1
"""The error that blur and an uneven clock add along the ball's path, as a share of its step from frame to frame."""
SURE_PIXELS = 1.5
"""Pixels of error in the detection of a ball at rest, against which the blur's error is weighed."""
NEAREST_M = 0.1
"""The least depth in metres in front of the camera. A point that a fit tries nearer, or behind, is clamped to it."""
CAMERA_SDS = np.array([0.1, 0.1, 0.1, 3.0, 3.0, 3.0, 0.1, 0.05, 0.05])
"""The prior standard deviations of a camera's error: a turn in radians, a move in metres, a share of zoom, and a shift
of the principal point in focal lengths."""
BALL_SPEED = 10.0
"""The ball's assumed speed in metres a second, by which a detection's ray grows uncertain as time passes."""


@dataclass(frozen=True)
class Observations:
    """The ball's detections as rays from the camera: a row for each frame in which the court is known too."""

    time: np.ndarray
    """(rows,) the times of the ball's detections in seconds, in order."""
    origin: np.ndarray
    """(rows, 3) the camera's position in court coordinates, in metres."""
    basis: np.ndarray
    """(rows, 3, 3) maps from a 3D point's offset from the camera to homogeneous pixels from the ball's detection.

    They are shrunk along the ball's path by its blur, so that their error is alike in all directions."""
    axis: np.ndarray
    """(rows, 3) the direction of the camera's optical axis."""
    camera_sd: np.ndarray
    """(rows,) the standard error in radians with which the camera places a point of the court."""

    @classmethod
    def of(cls, track: BallTrack, cameras: CourtCameras) -> Self:
        """A ball track's detections as rays, without bridged positions and duplicate frames."""
        steps = np.diff(track.xy, axis=0, prepend=np.nan)
        is_new = (steps != 0).any(axis=1)
        views = track.frames - cameras.first_frame
        has_camera = cameras.seen.take(views, mode="clip") & (views >= 0) & (views < len(cameras))
        rows = np.flatnonzero(track.detected & is_new & has_camera)
        views = views[rows]
        pixel = min(track.width, track.height) / REFERENCE_SIDE
        rays = _rays(cameras, views, track.xy[rows, None] + pixel * np.eye(3, 2))
        rays[:, :2] -= rays[:, 2:]
        basis = np.linalg.inv(rays.mT)
        basis[:, :2] = _blur(np.nan_to_num(steps[rows]) / pixel) @ basis[:, :2]
        time = capture_times(track.time, is_new, track.fps)[rows]
        camera_sd = cameras.pixel_error[views] / cameras.focal[views, 0]
        return cls(time, cameras.position[views], basis, cameras.rotation[views, 2], camera_sd)

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | np.ndarray) -> "Observations":
        return Observations(*(array[rows] for array in vars(self).values()))

    def between(self, start: float, end: float) -> "Observations":
        """The ball's detections from `start` up to but not including `end` seconds."""
        return self[slice(*self.time.searchsorted((start, end)))]

    @property
    def rays(self) -> np.ndarray:
        """(rows, 3) unit directions from the camera to the ball."""
        return unit(self.basis[:, 2])

    def errors(self, points: np.ndarray) -> np.ndarray:
        """(rows, 2, trials) reprojection errors: pixels from each ball detection to (3, rows, trials) 3D points."""
        local = self.basis @ (points.swapaxes(0, 1) - self.origin[:, :, None])
        return local[:, :2] / np.maximum(local[:, 2:], NEAREST_M)

    def camera_slopes(self, points: np.ndarray) -> np.ndarray:
        """(rows, 2, 9) pixels by which (rows, 3) points move for each standard deviation of the camera's error.

        That error is what it would be if the camera came from the four corners. So a low camera, which places the far
        baseline poorly, also places a far bounce poorly, and its flight too.
        """
        middle = len(self) // 2
        corners = CORNERS - self.origin[middle]
        sights, shifts = unit(corners)[:, :, None], _shifts(corners, self.axis[middle]) / length(corners)[:, None, None]
        turns = (shifts - sights * (sights.mT @ shifts)).reshape(-1, len(CAMERA_SDS)) / (self.camera_sd[middle] + 1e-7)
        spread = np.linalg.inv(np.linalg.cholesky(turns.T @ turns + np.diag(CAMERA_SDS**-2))).T
        offsets = points - self.origin
        depths = np.maximum(dot(self.basis[:, 2], offsets), NEAREST_M)
        return self.basis[:, :2] @ _shifts(offsets, self.axis) @ spread / depths[:, :, None]

    def nearest_point(self, time: float, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
        """(3,) the ball's likeliest 3D place at a time, from a Gaussian prior and the detection nearest in time."""
        row = np.abs(self.time - time).argmin()
        ray = unit(self.basis[row, 2])
        across = (np.eye(3) - np.outer(ray, ray)) / (0.05 + BALL_SPEED * abs(self.time[row] - time)) ** 2
        return np.linalg.solve(across + np.diag(sd**-2.0), across @ self.origin[row] + mean / sd**2)


def _rays(cameras: CourtCameras, views: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """(views, n, 3) the rays through (views, n, 2) pixels. Frames that share a lens are undistorted at once."""
    ideal = (pixels - cameras.centre[views, None]) / cameras.focal[views, None]
    rays = np.empty((*pixels.shape[:2], 3))
    changes = 1 + np.flatnonzero(np.diff(cameras.distortion[views], axis=0).any(axis=1))
    for run in filter(len, np.split(np.arange(len(views)), changes)):
        lens = Camera(np.eye(3), np.zeros(3), np.ones(2), np.zeros(2), tuple(cameras.distortion[views[run[0]]]))
        rays[run] = lens.rays(ideal[run])
    return rays @ cameras.rotation[views]


def _shifts(offsets: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """(n, 3, 9) metres by which points at (n, 3) offsets from a camera seem to move, per unit of each camera error."""
    turns = np.cross(np.eye(3), offsets[:, None]).mT
    depths, right = dot(offsets, axis), unit(np.cross(axis, Z_AXIS))
    slides = depths * right, depths * np.cross(axis, right)
    return np.dstack([turns, np.broadcast_to(np.eye(3), turns.shape), offsets - depths * axis, *slides])


def _blur(steps: np.ndarray) -> np.ndarray:
    along = unit(steps)
    shrink = 1 - SURE_PIXELS / np.hypot(SURE_PIXELS, BLUR_SHARE * length(steps))
    return np.eye(2) - shrink[:, None, None] * along[:, :, None] * along[:, None, :]
