"""The camera rays through one person's 2D keypoints, resampled to the lifting network's 25 fps."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rallyflow.geometry.vectors import Z_AXIS, length, unit
from rallyflow.motion.formats.recording import resample
from rallyflow.motion.lifting.windows import FPS

SURE_QUANTILE = 0.6
"""The quantile of a person's keypoint confidences that is scaled to 1, as detectors' scales differ."""


@dataclass(frozen=True)
class KeypointRays:
    """The rays from a camera through a person's keypoints, at 25 fps, for the joints of CORE_JOINTS."""

    origins: np.ndarray
    """(frames, 3) the camera's position, from which the rays start."""
    directions: np.ndarray
    """(frames, JOINTS, 3) the unit direction of each joint's ray; NaN where the joint is not seen."""
    confidence: np.ndarray
    """(frames, JOINTS) each keypoint's confidence, from 0 to 1."""
    start_s: float
    end_s: float
    """The time in seconds of the last video frame that keypoint rays came from. Their last row may be just later."""

    @classmethod
    def resampled(cls, time: np.ndarray, origins: np.ndarray, directions: np.ndarray, confidence: np.ndarray) -> Self:
        """Keypoint rays resampled to 25 fps from frames at `time` seconds, with confidences scaled to 0 to 1."""
        steady = time[0] + np.arange(np.ceil(np.ptp(time) * FPS - 1e-6) + 1) / FPS
        seen = ~np.isnan(directions[..., 0])
        mixed = unit(resample(np.nan_to_num(directions), time, steady))
        mixed[resample(seen, time, steady) < 0.5] = np.nan
        confidence = np.where(seen, np.nan_to_num(confidence), 0)
        confidence /= np.quantile(confidence[seen], SURE_QUANTILE) or 1
        confidence = resample(confidence.clip(0, 1), time, steady)
        return cls(resample(origins, time, steady), mixed, confidence, float(time[0]), float(time[-1]))

    def rows(self, rows: slice) -> Self:
        return replace(
            self, origins=self.origins[rows], directions=self.directions[rows], confidence=self.confidence[rows]
        )

    def turned(self, rotation: np.ndarray) -> Self:
        return replace(self, origins=self.origins @ rotation.T, directions=self.directions @ rotation.T)

    def misses(self, joints: np.ndarray) -> np.ndarray:
        """(frames, JOINTS) the distance in world units of each keypoint's ray from its 3D joint; NaN with no ray."""
        return length(np.cross(joints - self.origins[:, None], self.directions))


def across(sights: np.ndarray) -> np.ndarray:
    """(..., 2, 3) the right and down directions, at right angles to (..., 3) lines of sight in a world with Z up."""
    right = unit(np.cross(sights, Z_AXIS))
    return np.stack([right, np.cross(unit(sights), right)], axis=-2)
