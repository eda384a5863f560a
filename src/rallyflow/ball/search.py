"""Search each frame of a video for the ball: where something moved, and where the ball was heading."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from tqdm import tqdm

from rallyflow.ball.candidates import CANDIDATE, blend, judge, merge
from rallyflow.ball.detections import Detections
from rallyflow.ball.network import BallNet
from rallyflow.ball.patches import Spots, cut_patches, spots_near
from rallyflow.ball.proposals import propose
from rallyflow.ball.views import Triple, ViewStream
from rallyflow.video.reader import Video

FOLLOWED = 2
"""The last frame's best candidates, whose flights are extended. That finds a ball over a player or at its apex."""
LONGEST_STEP = 150.0
"""Working pixels that a followed ball can move between frames."""
SECOND_LOOKS = 3
"""The best candidates, which are judged again in a patch centred on them."""
SETTLED_LOGIT, SETTLED_BLUR = 3.0, 5.0
"""No second look is taken if the best is this sure, and its half blur is under this many working pixels."""
LONGEST_BLUR = 9.0
"""Patch pixels of half blur from which the second look is taken from twice as far."""


@dataclass(frozen=True)
class Look:
    """Patches of one frame, and the network's verdict on each."""

    triple: Triple
    spots: Spots
    patches: np.ndarray
    verdicts: np.ndarray


class BallSearch:
    """One streamed pass over a video. Exhaust `looks`, then take the `detections`."""

    def __init__(self, video: Video, network: BallNet, proposals: int) -> None:
        self.video, self.stream = video, ViewStream(video)
        self._network, self._proposals = network, proposals
        self._frames: list[int] = []
        self._found: list[np.ndarray] = []

    def looks(self, threads: int = 1) -> Iterator[Look]:
        video = self.video
        frames = tqdm(video.frames(threads), video.path.name, video.expected_frames, unit="frame", mininterval=2)
        for triple in self.stream.triples(frames):
            spots, found = propose(triple, self._proposals) + self._followed(), np.empty(0, CANDIDATE)
            if len(spots):
                yield (look := self._look(triple, spots))
                found = merge(look.verdicts)
            if len(found) and not _is_settled(found[0]):
                yield (look := self._look(triple, _closer(found[:SECOND_LOOKS])))
                for row, verdict in enumerate(look.verdicts):
                    both = np.array([found[row], verdict])
                    found[row] = blend(both, both["logit"].mean())
            self._frames.append(triple[0].index)
            self._found.append(merge(found))

    def detections(self) -> Detections:
        """The candidates so far, in the video's own pixels."""
        found, stream = np.concatenate([np.empty(0, CANDIDATE), *self._found]), self.stream
        streak = np.sqrt(found["blur"] * np.abs(found["blur"]))
        xy = np.column_stack([found["position"].real, found["position"].imag])
        return Detections(
            frame=np.repeat(np.array(self._frames, int), [len(frame) for frame in self._found]),
            xy=(xy + self._network.label_offset.cpu().numpy()) * stream.to_video,
            score=expit(found["logit"]),
            time=np.array(stream.times),
            fps=self.video.fps,
            width=self.video.width,
            height=self.video.height,
            first_frame=stream.first_frame,
            cuts=tuple(stream.cuts),
            repeats=tuple(stream.repeats),
            streak=np.column_stack([streak.real, streak.imag]) * stream.to_video,
        )

    def _look(self, triple: Triple, spots: Spots) -> Look:
        patches = cut_patches(triple, spots)
        return Look(triple, spots, patches, judge(self._network, spots, patches))

    def _followed(self) -> Spots:
        before, last = [np.empty(0, CANDIDATE)] * max(2 - len(self._found), 0) + self._found[-2:]
        last = last[:FOLLOWED]
        ahead = last["position"].copy()
        for row, candidate in enumerate(last):
            steps = candidate["position"] - before["position"]
            ahead[row] += next(iter(steps[np.abs(steps) < LONGEST_STEP]), 0)
        width, height = self.stream.size
        return spots_near(ahead.real.clip(0, width) + 1j * ahead.imag.clip(0, height), last["reduction"])


def _is_settled(candidate: np.ndarray) -> bool:
    return bool(candidate["logit"] >= SETTLED_LOGIT and abs(candidate["blur"]) < SETTLED_BLUR)


def _closer(candidates: np.ndarray) -> Spots:
    too_long = np.abs(candidates["blur"]) > LONGEST_BLUR * candidates["reduction"]
    return spots_near(candidates["position"], np.minimum(candidates["reduction"] * (1 + too_long), 4))
