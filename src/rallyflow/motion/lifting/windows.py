"""What the lifter reads and writes: two seconds of keypoints, as a level camera that looks at the person sees them.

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
"""The frames in one of the lifter's windows: a whole stroke, or three steps."""
JOINTS = len(CORE_JOINTS)
ANKLES = [CORE_JOINTS.index("left_ankle"), CORE_JOINTS.index("right_ankle")]
MIRRORED = np.array([CORE_JOINTS.index(opposite(name)) for name in CORE_JOINTS])
"""For each joint, the index of the one that it is in a mirror image."""

FEATURES = 3 * JOINTS + 7
"""The lifter's inputs per frame: each joint's place and doubt; the body's place and step; the view's size and slope."""
PATH_GAIN = 0.2
"""The factor that brings the body's place in a window, up to many times its size, to the other features' range."""
STEP_GAIN = 3.0
"""The factor that brings the body's step from one frame to the next to the range of the other features."""
UNSEEN_DOUBT = 2.0
"""A joint's doubt is 1 less its confidence, or this where it is not seen at all."""

POINTS = slice(0, 3 * JOINTS)
"""The lifter's outputs for each joint's true place in the view and its depth behind the pelvis, in units of `size`."""
STILL = slice(POINTS.stop, POINTS.stop + 2)
"""The lifter's outputs for the logits that the left and the right foot stand still."""
RAISED = slice(STILL.stop, STILL.stop + 2)
"""The lifter's outputs for the metres by which each ankle is higher than in standing."""
VELOCITY = slice(RAISED.stop, RAISED.stop + 3)
"""The lifter's outputs for the pelvis's velocity, in metres a second along the view's axes."""
SLOPE = VELOCITY.stop
"""The lifter's output for the sine of the angle by which the view looks down."""
OUTPUTS = SLOPE + 1

STILL_M_S = 0.3
ROLLING_SHARE = 0.15
"""The share of the body's speed at which a planted foot's ankle still moves, as it rolls from heel to toe."""


def still_speed(velocity: np.ndarray) -> np.ndarray:
    """(..., 1) metres a second under which an ankle stands still, below a pelvis of this (..., 3) velocity."""
    return STILL_M_S + ROLLING_SHARE * length(velocity, keepdims=True)


@dataclass(frozen=True)
class Windows:
    """A batch of windows. Places in a view are tangents of the angle from its axis."""

    axes: np.ndarray
    """(windows, 3, 3): the view's right, down and ahead, in the world."""
    middle: np.ndarray
    """(windows, FRAMES, 1, 2): the mean place of the joints that are seen."""
    size: np.ndarray
    """(windows, 1, 1, 1) the root-mean-square distance of the joints from their middle."""
    features: np.ndarray
    """(windows, FRAMES, FEATURES) the lifter's input features."""

    @classmethod
    def of(cls, rays: np.ndarray, confidence: np.ndarray, up: np.ndarray, is_level: np.ndarray) -> Self:
        """The lifter's windows, from (windows, FRAMES, JOINTS, 3) rays, NaN where unseen, and their confidences.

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
        """The right POINTS, as (windows, FRAMES, JOINTS, 3), for joints relative to the camera in the world's axes."""
        local = _turn(joints, self.axes.mT)
        places = local[..., :2] / local[..., 2:] - self.middle
        return np.concatenate([places, local[..., 2:] / local[:, :, :1, 2:] - 1], axis=3) / self.size

    def decode(self, points: np.ndarray) -> np.ndarray:
        """The joints that the lifter's POINTS stand for, with the pelvis at a distance of 1: `encode` inverted."""
        points = points * self.size
        local = np.insert(points[..., :2] + self.middle, 2, 1, axis=3) * (1 + points[..., 2:])
        return _turn(local / np.linalg.norm(local[:, :, :1], axis=3, keepdims=True), self.axes)


def _turn(vectors: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """Each window's row vectors times its matrix."""
    return (vectors.reshape(len(vectors), -1, 3) @ matrices).reshape(vectors.shape)
