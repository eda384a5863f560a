"""The players' boxes and keypoints in each frame of a clip."""

from dataclasses import dataclass

import numpy as np

SLOTS = ("near", "far", "second near", "second far")


@dataclass(frozen=True)
class PlayerPoses:
    """NaN where a player is absent. A slot keeps its person: 0 is near, 1 is far, 2 and 3 are their partners."""

    keypoints: np.ndarray
    """(frames, players, 17, 3): x and y in pixels, and confidence, in the order of COCO17."""
    boxes: np.ndarray
    """(frames, players, 4): left, top, right, bottom in pixels."""
    first_frame: int = 0
    """The video's frame number of row 0."""
    world: np.ndarray | None = None
    """(frames, players, 33, 3): BlazePose's joints in metres from the hips' middle; x right, y down, z away."""
    time: np.ndarray | None = None
    """(frames,) seconds since the video's first frame; None for poses from a file that does not give them."""

    @property
    def coverage(self) -> np.ndarray:
        """(players,) the share of the frames in which each is posed."""
        return np.isfinite(self.boxes).all(axis=2).sum(axis=0) / max(len(self.boxes), 1)
