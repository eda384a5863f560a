"""The ball, the players and the court in a stretch of frames, in the video's pixels, for the browser to draw."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from rallyflow.court.adjustment import project
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.markings import STRIPES
from rallyflow.report.overlay import BONES, VISIBLE_CONFIDENCE

CHUNK_FRAMES = 128
"""In one answer: a few seconds, which cost less than the seek that goes with them."""
LINE_POINTS = STRIPES[:, :1] + np.linspace(0, 1, 9)[:, None] * (STRIPES[:, 1:] - STRIPES[:, :1])
"""(stripes, 9, 3) metres. A lens bends a line, so its ends are not enough."""


@dataclass(frozen=True)
class Drawing:
    ball: pd.DataFrame | None
    """`x`, `y` and `detected`, by frame."""
    keypoints: np.ndarray | None
    first_posed: int
    cameras: CourtCameras | None

    @classmethod
    def load(cls, track: Path | None, poses: Path | None, cameras: Path | None) -> Self:
        """These are our own results, so they are read unchecked, and only as far as they are drawn."""
        ball = pd.read_csv(track, index_col="frame", usecols=["frame", "x", "y", "detected"]) if track else None
        keypoints, first_posed = None, 0
        if poses:
            with np.load(poses) as arrays:
                keypoints, first_posed = arrays["keypoints"], int(arrays["first_frame"])
        return cls(ball, keypoints, first_posed, CourtCameras.load(cameras) if cameras else None)

    def chunk(self, number: int) -> list[dict[str, Any]]:
        """For each of its frames: `ball` as x, y and whether it was detected; each player's `bones`; and the `court`.

        A line is a list of points. `court` is left out where it is the frame before's.
        """
        frames = range(number * CHUNK_FRAMES, (number + 1) * CHUNK_FRAMES)
        balls = {} if self.ball is None else self.ball.loc[frames[0] : frames[-1]].dropna().T.to_dict("list")
        drawn: list[dict[str, Any]] = []
        shown = None
        for frame in frames:
            drawn.append({"ball": balls.get(frame), "bones": self._bones(frame)})
            if (court := self._court(frame)) != shown:
                drawn[-1]["court"] = shown = court
        return drawn

    def _bones(self, frame: int) -> list[list[Any]]:
        if self.keypoints is None or not 0 <= (row := frame - self.first_posed) < len(self.keypoints):
            return []
        ends = self.keypoints[row][:, BONES]
        is_seen = ((ends[..., 2] >= VISIBLE_CONFIDENCE) & np.isfinite(ends).all(axis=-1)).all(axis=-1)
        return [_pixels(bones[seen, :, :2]) for bones, seen in zip(ends, is_seen, strict=True)]

    def _court(self, frame: int) -> list[Any]:
        if not (camera := self.cameras and self.cameras.at(frame)):
            return []
        return [_pixels(line[np.isfinite(line).all(axis=1)]) for line in project(camera, LINE_POINTS)]


def _pixels(points: np.ndarray) -> list[Any]:
    return points.astype(float).round(1).tolist()
