"""Patches with the answers that the network should give."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rallyflow.ball.track import BallLabels
from rallyflow.ball.training.harvest import Harvest

NEAR, FAR = 6.0, 13.0
"""Patch pixels from the blur: within the first a patch shows the ball, beyond the second it does not."""
EXPOSURE = 0.4
"""The share of a frame's step that a real blur is taken to span, to tell which patches lie on it."""

ANSWER = np.dtype(
    [
        ("ball", np.float32),
        ("point", np.float32, 2),
        ("streak", np.float32, 2),
        ("heading", np.float32, 2),
        ("exact", np.float32),
        ("clicked", np.float32),
    ]
)
"""An `exact` answer gives the blur's middle as `point`, and its half as `streak`. A `clicked` one gives the leading
end as `point`, and the unit `heading`. An answer that is neither says only whether there is a ball."""


@dataclass(frozen=True)
class Examples:
    patches: np.ndarray
    answers: np.ndarray

    def __len__(self) -> int:
        return len(self.answers)

    def __getitem__(self, rows: np.ndarray) -> "Examples":
        return Examples(self.patches[rows], self.answers[rows])


def join(parts: Sequence[Examples]) -> Examples:
    return Examples(np.concatenate([p.patches for p in parts]), np.concatenate([p.answers for p in parts]))


def without_ball(patches: np.ndarray) -> Examples:
    return Examples(patches, np.zeros(len(patches), ANSWER))


def sort_spots(harvest: Harvest, labels: BallLabels, clicked: bool) -> tuple[Examples, np.ndarray]:
    """The patches that show the labelled ball, and a mask of those that surely do not."""
    row = np.searchsorted(labels.frames, harvest.frame).clip(max=len(labels.frames) - 1)
    known, reduction = labels.frames[row] == harvest.frame, harvest.spots.reduction[:, None]
    point = (labels.xy[row] / harvest.stream.to_video - harvest.spots.xy) / reduction
    step = _steps(labels)[row] / harvest.stream.to_video / reduction
    speed = np.linalg.norm(step, axis=1, keepdims=True) + 1e-6
    behind = (point * step / speed).sum(axis=1, keepdims=True).clip(0, EXPOSURE * speed)
    distance = np.linalg.norm(point - behind * step / speed, axis=1)

    in_patch = np.abs(point).max(axis=1) < FAR
    on_ball = known & ~harvest.plain & (distance < NEAR) & in_patch & (harvest.spots.reduction == 1)
    answers = np.zeros(on_ball.sum(), ANSWER)
    answers["ball"], answers["clicked"] = 1, clicked
    answers["point"], answers["heading"] = point[on_ball], (step / speed)[on_ball]
    return Examples(harvest.spots.patches[on_ball], answers), known & ~(distance < FAR)


def flight_steps(labels: BallLabels, to_video: np.ndarray, step: int) -> np.ndarray:
    """(flights, 2, 2): where a real ball is, from where it is now, in the views before and after."""
    xy = labels.xy / to_video
    before, now, after = xy[: -2 * step], xy[step:-step], xy[2 * step :]
    steps = np.stack([before - now, after - now], axis=1)
    unbroken = labels.frames[2 * step :] - labels.frames[: -2 * step] == 2 * step
    return steps[unbroken & np.isfinite(steps).all(axis=(1, 2))]


def _steps(labels: BallLabels) -> np.ndarray:
    """Pixels moved per frame around each label; 0 where its neighbours do not tell."""
    steps = np.diff(labels.xy, axis=0, prepend=np.nan, append=np.nan)
    steps[1:-1][np.diff(labels.frames) > 1] = np.nan
    sides = np.stack([steps[:-1], steps[1:]])
    return np.nansum(sides, axis=0) / np.isfinite(sides).sum(axis=0).clip(1)
