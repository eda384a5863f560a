"""The camera's pan, roll and zoom, from the optical flow of corners in the background.

Each picture is compared with a key frame, not with the picture before, so that the errors of a still or slow camera
do not add up. Lengths are pixels of the small pictures, whose top left pixel has its centre at (0.5, 0.5).
"""

import math

import cv2
import numpy as np

CORNERS = 48
"""The number of corners that optical flow follows: enough that most lie on the background."""
CORNER_QUALITY = 0.003
"""The weakest tracked image corner's strength, as a share of the strongest's. Low, or all would lie on a graphic."""
CORNERS_ACROSS = 14
"""How many tracked image corners fit along the picture's longer side. They are kept apart so few lie on one player."""
FLOW_WINDOW = (11, 11)
"""The size in pixels of the optical flow's window around a corner."""
FLOW_LEVELS = 2
"""Pyramid levels of the optical flow. With two, a corner is found up to about 20 pixels from where it was expected."""
INLIER_PIXELS = 0.3
"""RANSAC's inlier threshold in pixels. A corner that the fitted motion misses by more lies on something that moves."""
MIN_INLIERS = 8
"""The fewest tracked image corners that must move as one. With fewer, the camera is taken to be still."""
MIN_INLIER_SHARE = 1 / 3
"""The least share of the tracked corners that must move as one for the camera's motion to be known."""
STILL_PIXELS = 0.05
"""Pixels by which the camera's motion must move some image corner. A smaller motion is noise, and is taken for none."""
RESTING_PIXELS = 0.5
"""Pixels from its key frame within which a still camera rests, so that its motion is measured less often."""
RESTING_PICTURES = 2
"""The number of frames for which the camera's motion is not measured, once the camera rests."""
STILL_CHANGE_SHARE = 0.05
"""The share of its contrast by which a tracked corner may change. If most change less, the camera is still."""
NEIGHBOURHOOD = np.ones((3, 3), np.uint8)
"""The pixels around a tracked image corner in which its change and its contrast are measured."""
KEY_FRAME_PIXELS = 2.0
"""Pixels that the camera moves before a new key frame is taken. Further on, perspective and parallax spoil the fit."""
KEY_FRAME_LIFE = 60
"""The number of frames after which a still camera gets a new key frame, as people and light have changed."""
CORNER_LIFE = 10
"""The number of frames for which tracked corners are carried to new key frames. Finding costs more than following."""


class CameraTracker:
    """Estimates the camera's motion between two cuts of a video. Give it each new picture, in order."""

    def __init__(self) -> None:
        self.to_first = np.eye(3)
        """The transform from the last picture's pixels to the same background in the first picture."""
        self._key_frame: np.ndarray | None = None
        self._key_to_first = np.eye(3)
        self._corners = np.empty((0, 2), np.float32)
        self._corner_age = 0
        self._contrast = np.empty(0)
        """Grey levels between the darkest and the brightest pixel around each corner, in the key frame."""
        self._pan = np.zeros(2, np.float32)
        """Pixels by which the tracked corners are expected to have moved from the key frame, as the camera pans."""
        self._resting = 0
        """The number of coming frames for which the camera's motion is not measured, as it rests."""

    def update(self, grey: np.ndarray) -> None:
        """Measure the camera's motion up to this picture, into `to_first`."""
        self._corner_age += 1
        if self._resting:
            self._resting -= 1
            return
        motion = self._motion_from_key_frame(grey)
        if motion is None:
            self._pan = np.zeros(2, np.float32)
            self._take_key_frame(grey, None)
            return
        moved = cv2.transform(self._corners[None], motion[:2])[0]
        shifts = moved - self._corners
        distance = np.abs(shifts).max()
        self.to_first = self._key_to_first if distance < STILL_PIXELS else self._key_to_first @ np.linalg.inv(motion)
        pan = shifts.mean(axis=0)
        self._resting = (
            RESTING_PICTURES if math.dist(pan, self._pan) < STILL_PIXELS and distance < RESTING_PIXELS else 0
        )
        self._pan = pan
        if distance > KEY_FRAME_PIXELS or self._corner_age >= KEY_FRAME_LIFE:
            self._take_key_frame(grey, moved if self._corner_age < CORNER_LIFE else None)

    def _take_key_frame(self, grey: np.ndarray, corners: np.ndarray | None) -> None:
        self._key_frame = grey
        self._key_to_first = self.to_first
        if corners is None:
            corners, self._corner_age = find_corners(grey), 0
        self._corners = corners
        self._contrast = self._at_corners(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, NEIGHBOURHOOD))

    def _at_corners(self, image: np.ndarray) -> np.ndarray:
        x, y = self._corners.round().astype(int).clip(0, np.subtract(image.shape[::-1], 1)).T
        return image[y, x]

    def _motion_from_key_frame(self, grey: np.ndarray) -> np.ndarray | None:
        """The 3x3 similarity from the key frame's pixels to this picture's; None where it cannot be told."""
        if self._key_frame is None or len(self._corners) < MIN_INLIERS:
            return None
        change = self._at_corners(cv2.dilate(cv2.absdiff(grey, self._key_frame), NEIGHBOURHOOD))
        if np.mean(change < STILL_CHANGE_SHARE * self._contrast) > 0.5:
            return np.eye(3)
        moved, status, _ = cv2.calcOpticalFlowPyrLK(
            self._key_frame,
            grey,
            self._corners,
            self._corners + self._pan,
            winSize=FLOW_WINDOW,
            maxLevel=FLOW_LEVELS,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        found = np.asarray(status, bool).ravel()
        if found.sum() < MIN_INLIERS:
            return None
        before, after = self._corners[found] + 0.5, moved[found] + 0.5  # OpenCV has pixels' centres at whole numbers.
        motion, inliers = cv2.estimateAffinePartial2D(before, after, ransacReprojThreshold=INLIER_PIXELS)
        if motion is None or inliers.sum() < max(MIN_INLIERS, MIN_INLIER_SHARE * found.sum()):
            return None
        return np.vstack([motion, [0, 0, 1]])


def find_corners(grey: np.ndarray) -> np.ndarray:
    """(corners, 2) the pixels of image corners that optical flow can follow, spread over the picture."""
    corners = cv2.goodFeaturesToTrack(grey, CORNERS, CORNER_QUALITY, minDistance=max(grey.shape) / CORNERS_ACROSS)
    return np.empty((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)
