"""How the picture moved between two frames because the camera did."""

import cv2
import numpy as np

CORNERS = 48
MIN_AGREEING = 8
"""With fewer corners that move as one, or under a third of them, the camera is taken to be still."""
AGREEMENT = 0.3
"""Pixels."""


def find_corners(grey: np.ndarray) -> np.ndarray:
    """(corners, 2) points that are easy to follow, spread out so that few can lie on one player."""
    corners = cv2.goodFeaturesToTrack(grey, CORNERS, qualityLevel=0.003, minDistance=max(grey.shape) / 14)
    return np.empty((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)


def camera_motion(source: np.ndarray, target: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """The 3x3 pan, roll and zoom that takes a background pixel of one small grey image to its place in another."""
    if len(corners) < MIN_AGREEING:
        return np.eye(3)
    moved, status, _ = cv2.calcOpticalFlowPyrLK(source, target, corners, corners.copy(), winSize=(11, 11), maxLevel=2)
    found = np.asarray(status, bool).ravel()
    if found.sum() < MIN_AGREEING:
        return np.eye(3)
    motion, agreeing = cv2.estimateAffinePartial2D(corners[found], moved[found], ransacReprojThreshold=AGREEMENT)
    if motion is None or agreeing.sum() < max(MIN_AGREEING, found.sum() / 3):
        return np.eye(3)
    return np.vstack([motion, [0, 0, 1]])
