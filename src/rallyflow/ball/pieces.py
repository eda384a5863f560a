"""Store the ball detections of the pieces into which a clip is cut for parallel jobs, and join them."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from rallyflow.ball.track import Detections
from rallyflow.files import read_arrays
from rallyflow.video.timeline import Timeline

COLUMNS = ("time", "xy", "score", "streak")
PieceDetections = Mapping[str, np.ndarray]
"""The ball detections of one piece of a clip, by column. They have times, and get frame numbers when joined."""


def save_piece(piece: PieceDetections, path: Path) -> None:
    np.savez_compressed(path, allow_pickle=False, **piece)


def load_detections(paths: Iterable[Path], timeline: Timeline) -> Detections:
    """Load the ball detections of the timeline's frames, from the files that `save_piece` wrote, in order."""
    return join_detections(map(read_arrays, paths), timeline)


def join_detections(pieces: Iterable[PieceDetections], timeline: Timeline) -> Detections:
    """Join the ball detections of a clip's pieces, given in order, and keep those in the timeline's frames."""
    columns = list(map(np.concatenate, zip(*([piece[name] for name in COLUMNS] for piece in pieces), strict=True)))
    is_inside = np.isin(columns[0], timeline.time)
    time, xy, score, streak = (values[is_inside] for values in columns)
    frame = timeline.frames[timeline.time.searchsorted(time)]
    frames = timeline.time, timeline.fps, timeline.width, timeline.height, timeline.first_frame
    return Detections(frame, xy, score, *frames, timeline.cuts, timeline.copies, streak)
