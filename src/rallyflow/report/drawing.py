"""The ball, the court and the players of each frame, packed for the web pages to draw over the video.

A chunk is a table of 32-bit whole numbers, with a row for each quantity and a column for each frame. It holds each
number's change from the frame before, in bytes sorted by significance, deflated and as base64. chunks.js unpacks it.
"""

import base64
import json
import zlib
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.markings import STRIPES
from rallyflow.players.files import read_written_poses
from rallyflow.players.poses import PlayerPoses
from rallyflow.skeletons.keypoint_names import COCO17

CHUNK_FRAMES = 256
"""The number of frames in one packed chunk of a video's overlay data, which unpacks faster than a seek."""
ABSENT = -(2**30)
"""The integer that stands for NaN in a packed chunk of a video's overlay data."""
VISIBLE_CONFIDENCE = 0.3
"""The least confidence at which a player's keypoint is drawn on the video."""
CHAINS = [
    [COCO17.index(f"{side}_{part}") for part in ("wrist", "elbow", "shoulder", "hip", "knee", "ankle")]
    for side in ("left", "right")
]
BONES = [
    *(list(bone) for chain in CHAINS for bone in pairwise(chain)),
    *([COCO17.index(f"left_{part}"), COCO17.index(f"right_{part}")] for part in ("shoulder", "hip")),
]
JOINTS = sorted({joint for bone in BONES for joint in bone})
RADIAL = [0, 1, 4, 5, 6, 7]
"""The indices of the radial terms k1 to k6 among OpenCV's distortion coefficients. A court's camera has no others."""
STEPS = {
    "ball": 0.1,
    "detected": 1,
    "rotation": 1e-5,
    "position": 1e-3,
    "focal": 0.05,
    "centre": 0.05,
    "radial": 1e-4,
    "boxes": 1,
    "joints": 1,
}
"""The quantisation step of each quantity in a video's overlay data, in its own unit. None errs by over half a pixel."""


@dataclass(frozen=True)
class Drawing:
    quantities: dict[str, tuple[int, np.ndarray]]
    """For each quantity drawn over a video, such as the ball: its first frame number and its (frames, ...) values."""

    @classmethod
    def load(cls, track: Path | None, poses: Path | None, cameras: Path | None) -> Self:
        return cls.of(
            BallTrack.load(track) if track else None,
            read_written_poses(poses) if poses else None,
            CourtCameras.load(cameras) if cameras else None,
        )

    @classmethod
    def of(cls, track: BallTrack | None, poses: PlayerPoses | None, cameras: CourtCameras | None) -> Self:
        quantities: dict[str, tuple[int, np.ndarray]] = {}
        if track:
            quantities |= {"ball": (track.first_frame, track.xy), "detected": (track.first_frame, track.detected)}
        if cameras:
            lens = {name: getattr(cameras, name) for name in ("rotation", "position", "focal", "centre")}
            lens["radial"] = cameras.distortion[:, RADIAL]
            quantities |= {name: (cameras.first_frame, values) for name, values in lens.items()}
        if poses:
            joints = poses.keypoints[:, :, JOINTS, :2]
            joints[~(poses.keypoints[..., 2][:, :, JOINTS] >= VISIBLE_CONFIDENCE)] = np.nan
            quantities |= {"boxes": (poses.first_frame, poses.boxes), "joints": (poses.first_frame, joints)}
        return cls(quantities)

    def header(self) -> dict[str, Any]:
        """What a page needs to unpack a video's overlay data: the quantities' layout, the bones and the court."""
        return {
            "chunkFrames": CHUNK_FRAMES,
            "absent": ABSENT,
            "layout": [
                [name, STEPS[name], int(np.prod(rows.shape[1:]))] for name, (_, rows) in self.quantities.items()
            ],
            "joints": len(JOINTS),
            "bones": [[JOINTS.index(joint) for joint in bone] for bone in BONES],
            "stripes": STRIPES.round(4).tolist(),
        }

    def chunk(self, number: int) -> str:
        """One packed chunk of a video's overlay data, for the frames from `number * CHUNK_FRAMES` on."""
        parts = (_in_chunk(values, first, number) / STEPS[name] for name, (first, values) in self.quantities.items())
        table = np.hstack([np.empty((CHUNK_FRAMES, 0)), *parts]).T
        whole = np.where(np.abs(table) < -ABSENT, np.rint(table), ABSENT).astype("<i4", order="C")
        whole[:, 1:] = np.diff(whole)
        by_significance = whole.reshape(-1, 1).view(np.uint8).T
        return base64.b64encode(zlib.compress(by_significance.tobytes(), level=3)).decode()

    def write_script(self, frames: range, path: Path) -> None:
        """Write some frames' overlay data as a JavaScript file, since a page opened from disk may fetch no file."""
        numbers = range(frames.start // CHUNK_FRAMES, (frames.stop - 1) // CHUNK_FRAMES + 1)
        with path.open("w", encoding="ascii") as file:
            file.write(f"document.currentScript.data = {{header: {json.dumps(self.header())}, chunks: {{\n")
            file.writelines(f'{number}: "{self.chunk(number)}",\n' for number in numbers)
            file.write("}};\n")


def _in_chunk(values: np.ndarray, first_frame: int, number: int) -> np.ndarray:
    """(CHUNK_FRAMES, columns) one quantity's values in the frames of an overlay chunk, and NaN where it has none."""
    rows = number * CHUNK_FRAMES - first_frame + np.arange(CHUNK_FRAMES)
    is_within = (rows >= 0) & (rows < len(values))
    table = np.full((CHUNK_FRAMES, *values.shape[1:]), np.nan)
    table[is_within] = values[rows[is_within]]
    return table.reshape(CHUNK_FRAMES, -1)
