"""Decode a video once, and keep every patch that the detector would judge."""

import tempfile
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from rallyflow.ball.candidates import collect, judge, merge
from rallyflow.ball.detections import Detections
from rallyflow.ball.network import BallNet
from rallyflow.ball.proposals import PATCH, Proposals, cut_patches, propose
from rallyflow.ball.settings import DetectionSettings
from rallyflow.ball.views import ViewStream
from rallyflow.errors import InputError
from rallyflow.video.reader import Video

PLAIN_PATCHES = 2
"""Patches per frame from anywhere in the picture, as quiet backgrounds for synthetic balls."""
MAX_FRAMES = 20_000
"""Of one video. Its patches take 0.3 MB a frame, in a temporary file."""
BATCH = 128


@dataclass(frozen=True)
class Harvest:
    video: Video
    stream: ViewStream
    frame: np.ndarray
    """(spots,) frame numbers."""
    spots: Proposals
    plain: np.ndarray
    """(spots,) true for those from anywhere, which the detector would not have proposed."""

    def judge(self, network: BallNet) -> np.ndarray:
        parts = (slice(start, start + BATCH) for start in range(0, len(self.frame), BATCH))
        spots = self.spots
        return np.vstack([judge(network, Proposals(spots.xy[p], spots.reduction[p], spots.patches[p])) for p in parts])

    def detections(self, verdicts: np.ndarray) -> Detections:
        """What `detect_ball` would return, with no second decoding."""
        frames, starts = np.unique(self.frame, return_index=True)
        groups = (np.arange(start, end) for start, end in pairwise([*starts, len(self.frame)]))
        proposed = (group[~self.plain[group]] for group in groups)
        candidates = [merge(verdicts[group], self.spots.reduction[group]) for group in proposed]
        return collect(self.video, self.stream, frames.tolist(), candidates)


def harvest(video: Video, rng: np.random.Generator, threads: int = 1) -> Harvest:
    stream, count, rows = ViewStream(video), DetectionSettings().proposals, []
    with tempfile.TemporaryFile() as store:
        for triple in stream.triples(islice(video.frames(threads), MAX_FRAMES)):
            found = propose(triple, count)
            xy, reduction = rng.integers(stream.size, size=(PLAIN_PATCHES, 2)), rng.choice([1, 1, 1, 4], PLAIN_PATCHES)
            store.write(found.patches.tobytes() + cut_patches(triple, xy, reduction).tobytes())
            rows += [(triple[0].index, *at, level, 0) for at, level in zip(found.xy, found.reduction, strict=True)]
            rows += [(triple[0].index, *at, level, 1) for at, level in zip(xy, reduction, strict=True)]
        if not rows:
            raise InputError(f"{video.path}: nothing moves in it, so there is nothing to learn. Leave it out.")
        store.flush()
        patches = np.memmap(store, np.uint8, "r+", shape=(len(rows), 3, PATCH, PATCH, 3))
    table = np.array(rows, int)
    return Harvest(video, stream, table[:, 0], Proposals(table[:, 1:3], table[:, 3], patches), table[:, 4] == 1)
