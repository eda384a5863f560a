"""Run the detector over a video, and keep every patch that it judged."""

import tempfile
from dataclasses import dataclass

import numpy as np

from rallyflow.ball.detections import Detections
from rallyflow.ball.network import BallNet
from rallyflow.ball.patches import PATCH, cut_patches, spots_near
from rallyflow.ball.search import BallSearch
from rallyflow.ball.views import ViewStream
from rallyflow.errors import InputError
from rallyflow.video.reader import Video

PROPOSALS = 32
"""More than detection takes, for more patches with no ball."""
PLAIN_REDUCTIONS = [1, 1, 1, 1, 2, 4]
"""Each look adds a patch from anywhere, at one of these, as a quiet background for a synthetic ball."""

RECORD = np.dtype([("frame", int), ("position", complex), ("reduction", int), ("logit", float)])
"""Where a patch is from, in working pixels, and what the network made of it: NaN for a plain one."""


@dataclass(frozen=True)
class Harvest:
    stream: ViewStream
    detections: Detections
    records: np.ndarray
    patches: np.ndarray
    """In a temporary file, as they take 0.35 MB a frame."""


def harvest(video: Video, network: BallNet, rng: np.random.Generator, threads: int = 1) -> Harvest:
    search, records = BallSearch(video, network, PROPOSALS), []
    with tempfile.TemporaryFile() as store:
        for look in search.looks(threads):
            plain = spots_near(rng.uniform(0, search.stream.size, (1, 2)) @ [1, 1j], rng.choice(PLAIN_REDUCTIONS, 1))
            store.write(look.patches.tobytes() + cut_patches(look.triple, plain).tobytes())
            spots, logits = look.spots + plain, np.append(look.verdicts["logit"], np.nan)
            frames = np.full(len(spots), look.triple[0].index)
            records.append(np.rec.fromarrays([frames, spots.position, spots.reduction, logits], dtype=RECORD))
        if not records:
            raise InputError(f"{video.path}: nothing moves in it, so there is nothing to learn. Leave it out.")
        store.flush()
        patches = np.memmap(store, np.uint8, "r").reshape(-1, 3, PATCH, PATCH, 3)
    return Harvest(search.stream, search.detections(), np.concatenate(records), patches)
