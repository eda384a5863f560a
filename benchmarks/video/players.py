"""Whether each slot holds a player of its end, in videos on which the person detector was not trained."""

import numpy as np

from benchmarks.cells import share
from benchmarks.footage import LABELS, footage
from benchmarks.registry import Folders, Rows, table
from rallyflow.files import read_json
from rallyflow.geometry.boxes import overlap

MIN_OVERLAP = 0.4
"""The intersection over union from which a slot's box is a labelled player's."""


@table(cpu_minutes=2)
def players(folders: Folders) -> Rows:
    """The players' slots against model-labelled boxes."""
    labels, is_found, strangers = read_json(LABELS / "players.json"), [], 0
    for name, frames in labels.items():
        poses = footage(folders.data / name).poses
        for frame, ends in frames.items():
            for end, labelled in enumerate(ends):
                boxes = poses.boxes[int(frame), end::2]
                is_same = overlap(np.reshape(labelled, (-1, 1, 4)), boxes) >= MIN_OVERLAP
                is_found += list(is_same.any(axis=1))
                strangers += np.sum(np.isfinite(boxes[:, 0]) & ~is_same.any(axis=0))
    yield f"players of {len(labels)} videos in a slot of their end", "slots with somebody else"
    yield share(is_found), strangers
