"""Run the lifter, a temporal network from one camera's 2D keypoint rays to 3D poses and foot contacts."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from rallyflow.geometry.vectors import length, unit
from rallyflow.inference import open_session
from rallyflow.motion.lifting import windows
from rallyflow.motion.lifting.windows import FRAMES, JOINTS, MIRRORED, Windows

EXPORT = Path(__file__).parent / "weights" / "lifter.onnx"
HOP = 8
"""The stride in frames between the lifting network's windows. Each frame is in six, at every place in a token."""
BATCH = 64
"""The number of windows that the lifting network runs in one batch, which bounds the memory."""


@dataclass(frozen=True)
class Lifted:
    """The lifting network's 3D poses, foot contacts, velocity and vertical for each frame, in the world's axes."""

    joints: np.ndarray
    """(frames, JOINTS, 3) lifted joints relative to the camera, scaled so that the pelvis is at a distance of 1."""
    still: np.ndarray
    """(frames, 2): the probability that the left and the right foot stand still."""
    raised: np.ndarray
    """(frames, 2) metres by which each ankle is higher than in standing."""
    velocity: np.ndarray
    """(frames, 3) the velocity of the pelvis, in metres a second."""
    up: np.ndarray
    """(frames, 3) the unit vector against gravity, as the lifting network estimates it from the poses."""


def lift(rays: np.ndarray, confidence: np.ndarray, up: np.ndarray, is_level: bool = True) -> Lifted:
    """Lift 2D poses to 3D, from (frames, JOINTS, 3) rays at 25 fps, NaN where unseen, and confidences from 0 to 1.

    `up` is the vertical or, where `is_level` is false, only the picture's top. Each frame is the weighted mean of the
    windows that hold it, and of their mirror images.
    """
    frames, missing = len(rays), max(FRAMES - len(rays), 0)
    rays = np.pad(rays, ((0, missing), (0, 0), (0, 0)), constant_values=np.nan)
    confidence = np.pad(confidence, ((0, missing), (0, 0)))
    starts = np.unique(np.r_[: len(rays) - FRAMES : HOP, len(rays) - FRAMES])
    taper = np.hanning(FRAMES + 4)[2:-2, None]
    sums, totals = np.zeros((len(rays), 3 * JOINTS + 10)), np.zeros((len(rays), 1))
    for first in range(0, len(starts), BATCH):
        rows = starts[first : first + BATCH, None] + np.arange(FRAMES)
        np.add.at(sums, rows, taper * _both_ways(rays[rows], confidence[rows], up, is_level))
        np.add.at(totals, rows, taper)
    joints, still, raised, velocity, ups = np.split((sums / totals)[:frames], np.cumsum([3 * JOINTS, 2, 2, 3]), axis=1)
    joints = joints.reshape(frames, JOINTS, 3)
    return Lifted(joints / length(joints[:, :1], keepdims=True), expit(still), raised, velocity, unit(ups))


def _both_ways(rays: np.ndarray, confidence: np.ndarray, up: np.ndarray, is_level: bool) -> np.ndarray:
    """(windows, FRAMES, fields) the lifting network's outputs, averaged over each window and its mirror image."""
    ups, flags = np.tile(up, (len(rays), 1)), np.full(len(rays), is_level)
    flip = np.array([-1, 1, 1])
    joints, still, raised, velocity, vertical = _run(Windows.of(rays, confidence, ups, flags))
    mirror = _run(Windows.of(rays[:, :, MIRRORED] * flip, confidence[:, :, MIRRORED], ups * flip, flags))
    fields = (
        (joints + mirror[0][:, :, MIRRORED] * flip).reshape(len(rays), FRAMES, -1),
        still + mirror[1][..., ::-1],
        raised + mirror[2][..., ::-1],
        velocity + mirror[3] * flip,
        vertical + mirror[4] * flip,
    )
    return np.concatenate(fields, axis=2) / 2


def _run(view: Windows) -> tuple[np.ndarray, ...]:
    outputs = load_network().run(None, {"features": view.features})[0].astype(float)
    slope = outputs[..., windows.SLOPE, None].clip(-1, 1)
    return (
        view.decode(outputs[..., windows.POINTS].reshape(-1, FRAMES, JOINTS, 3)),
        outputs[..., windows.STILL],
        outputs[..., windows.RAISED],
        outputs[..., windows.VELOCITY] @ view.axes,
        -slope * view.axes[:, None, 2] - np.sqrt(1 - slope**2) * view.axes[:, None, 1],
    )


@cache
def load_network() -> Any:
    return open_session(EXPORT)
