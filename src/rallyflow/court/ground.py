"""From pixels to metres on the court's ground, for a camera that stands still."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from rallyflow.court.corners import Corners
from rallyflow.tennis import DOUBLES_CORNERS


@dataclass(frozen=True)
class Ground:
    """The ground as one camera sees it, in the court coordinates of `rallyflow.tennis`."""

    homography: np.ndarray
    """(3, 3) from pixels to metres, signed so that the third coordinate is positive below the horizon."""

    @classmethod
    def from_corners(cls, corners: Corners) -> Self:
        homography = cv2.getPerspectiveTransform(np.array(corners, np.float32), np.array(DOUBLES_CORNERS, np.float32))
        return cls(homography / (homography[2] @ (*corners[0], 1)))

    def to_metres(self, pixel: np.ndarray) -> np.ndarray | None:
        """(2,) the point of the ground that is seen at a pixel; None above the horizon."""
        if not self._scale(pixel) > 0:
            return None
        return cv2.perspectiveTransform(np.array([[pixel]], float), self.homography)[0, 0]

    def jacobian(self, pixel: np.ndarray) -> np.ndarray:
        """(2, 2) metres on the ground for each pixel's step right and down, at a pixel below the horizon."""
        scale = self._scale(pixel)
        point = self.homography[:2] @ (*pixel, 1) / scale
        return (self.homography[:2, :2] - np.outer(point, self.homography[2, :2])) / scale

    def _scale(self, pixel: np.ndarray) -> float:
        return float(self.homography[2] @ (*pixel, 1))
