"""Encode the lifting network's input and output: two seconds of keypoints, as seen by a level camera aimed at them.

The lens, the distance and the person's place in the picture are taken out, so one network serves every camera.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rallyflow.geometry.vectors import length, unit
from rallyflow.skeletons.joints import CORE_JOINTS
from rallyflow.skeletons.keypoint_names import opposite

FPS = 25
FRAMES = 48
"""The number of frames in one window of the lifting network, at 25 fps: a whole stroke, or three steps."""
JOINTS = len(CORE_JOINTS)
ANKLES = [CORE_JOINTS.index("left_ankle"), CORE_JOINTS.index("right_ankle")]
MIRRORED = np.array([CORE_JOINTS.index(opposite(name)) for name in CORE_JOINTS])
"""For each core joint, the index of the same joint on the body's other side."""

FEATURES = 3 * JOINTS + 7
"""The lifting network's number of inputs per frame: three for each joint, and seven for the body and the view."""
PATH_GAIN = 0.2
"""The factor that scales the body's image position to the range of the lifting network's other inputs."""
STEP_GAIN = 3.0
"""The factor that scales the body's image movement per frame to the range of the lifting network's other inputs."""
UNSEEN_DOUBT = 2.0
"""The lifting network's uncertainty input for an unseen keypoint. A seen one has 1 less its confidence."""

POINTS = slice(0, 3 * JOINTS)
"""The slice of the lifting network's outputs with each joint's image position and depth, over the body's size."""
STILL = slice(POINTS.stop, POINTS.stop + 2)
"""The slice of the lifting network's outputs with the logits that the left and the right foot stand still."""
RAISED = slice(STILL.stop, STILL.stop + 2)
"""The slice of the lifting network's outputs with the metres by which each ankle is higher than in standing."""
VELOCITY = slice(RAISED.stop, RAISED.stop + 3)
"""The slice of the lifting network's outputs with the pelvis's velocity, in m/s along the view's axes."""
SLOPE = VELOCITY.stop
"""The index of the lifting network's output for the sine of the camera's downward pitch."""
OUTPUTS = SLOPE + 1

STILL_M_S = 0.3
ROLLING_SHARE = 0.15
"""The share of the body's speed at which a planted foot's ankle still moves, as it rolls from heel to toe."""


def still_speed(velocity: np.ndarray) -> np.ndarray:
    """(..., 1) the speed in m/s under which an ankle counts as still, given the pelvis's (..., 3) velocity."""
    return STILL_M_S + ROLLING_SHARE * length(velocity, keepdims=True)


@dataclass(frozen=True)
class Windows:
    """A batch of the lifting network's input windows, each seen from a virtual camera aimed at the person."""

    axes: np.ndarray
    """(windows, 3, 3) the right, down and forward axes of each window's virtual camera, in world coordinates."""
    middle: np.ndarray
    """(windows, FRAMES, 1, 2) the seen keypoints' centroid, in a virtual camera's normalised image coordinates."""
    size: np.ndarray
    """(windows, 1, 1, 1) a body's size in normalised image coordinates: its keypoints' RMS distance from their mean."""
    features: np.ndarray
    """(windows, FRAMES, FEATURES) the input features of the 2D-to-3D lifting network."""

    @classmethod
    def of(cls, rays: np.ndarray, confidence: np.ndarray, up: np.ndarray, is_level: np.ndarray) -> Self:
        """The lifting network's input windows, from (windows, FRAMES, JOINTS, 3) rays and their confidences.

        `up` is (windows, 3). Where `is_level` is false it is only the picture's top, and the view's slope is withheld.
        """
        seen = ~np.isnan(rays[..., 0])
        rays = np.where(seen[..., None], rays, 0).astype(np.float32)
        ahead = unit(np.einsum("wfji->wi", rays))
        right = unit(np.cross(ahead, up))
        axes = np.stack([right, np.cross(ahead, right), ahead], axis=1).astype(np.float32)

        local = _turn(rays, axes.mT)
        weights = seen[..., None].astype(np.float32)
        places = local[..., :2] / np.maximum(local[..., 2:], 0.1)
        counts = weights.sum(axis=2, keepdims=True)
        middle = (weights.mT @ places) / np.maximum(counts, 1)
        offsets = (places - middle) * weights
        spread = np.square(offsets).sum(axis=(1, 2, 3), keepdims=True) / counts.sum(axis=1, keepdims=True).clip(1)
        size = np.sqrt(spread).clip(1e-6)

        path, is_shown = (middle / size)[:, :, 0], counts[:, :, 0] > 0
        steps = np.diff(path, axis=1, prepend=path[:, :1]) * (is_shown & np.roll(is_shown, 1, axis=1))
        view = np.stack([5 * size.ravel(), is_level, -3 * np.vecdot(ahead, up) * is_level], axis=1)
        parts = (
            (offsets / size).reshape(len(rays), FRAMES, -1),
            np.where(seen, 1 - confidence, UNSEEN_DOUBT),
            PATH_GAIN * path,
            (STEP_GAIN * steps).clip(-3, 3),
            np.repeat(view[:, None], FRAMES, axis=1),
        )
        return cls(axes, middle, size, np.concatenate(parts, axis=2, dtype=np.float32))

    def encode(self, joints: np.ndarray) -> np.ndarray:
        """(windows, FRAMES, JOINTS, 3) the lifting network's training targets for camera-relative 3D joints."""
        local = _turn(joints, self.axes.mT)
        places = local[..., :2] / local[..., 2:] - self.middle
        return np.concatenate([places, local[..., 2:] / local[:, :, :1, 2:] - 1], axis=3) / self.size

    def decode(self, points: np.ndarray) -> np.ndarray:
        """Camera-relative 3D joints from the lifting network's outputs, with the pelvis at a distance of 1."""
        points = points * self.size
        local = np.insert(points[..., :2] + self.middle, 2, 1, axis=3) * (1 + points[..., 2:])
        return _turn(local / np.linalg.norm(local[:, :, :1], axis=3, keepdims=True), self.axes)


def _turn(vectors: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """Multiply each window's (..., 3) row vectors by that window's 3 by 3 matrix."""
    return (vectors.reshape(len(vectors), -1, 3) @ matrices).reshape(vectors.shape)
