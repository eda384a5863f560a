"""Player selection: which candidate gets which slot, and for which frames."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise, permutations

import numpy as np

from rallyflow.players.candidates import Candidate, find_candidates
from rallyflow.players.detector import KEY_INTERVAL, Detection
from rallyflow.players.identity import LineUp, judge_doubles
from rallyflow.players.poses import FAR, NEAR, SECOND_FAR, SECOND_NEAR
from rallyflow.players.tracklets import Tracklet, link_detections
from rallyflow.video.timeline import Timeline

MAX_WINDOW = 30.0
"""Seconds of detections that are linked at once. Linking costs the square of this."""
MIN_STAY = 1.0
"""Seconds of full activity from which a person's coming or going starts a new selection. None is shorter."""

# A score is a candidate's mean activity over the key frames. In a rally both players have 0.3 to 1.
MIN_PLAYER_SCORE = 0.06
"""The score that the best person needs to be a player, and that a partner needs."""
MIN_OPPONENT_SCORE = 0.02
"""The score that their opponent needs: a receiver may hardly move."""


@dataclass(frozen=True)
class Selection:
    """The players of some frames, in which there is no cut and nobody changes ends."""

    frames: range
    players: dict[int, Tracklet]
    """By slot."""
    partners_score: float

    @property
    def line_up(self) -> LineUp:
        return LineUp(self.frames, {slot: player.colours for slot, player in self.players.items()}, self.partners_score)


@dataclass(frozen=True)
class _Choice:
    frames: range
    singles: dict[int, Tracklet]
    partners: dict[int, Tracklet]
    partners_score: float


def select_players(detections: list[Detection], *stretches: Timeline) -> list[Selection]:
    """Selections in order, which together hold every frame of these stretches of one video."""
    timeline, segments = stretches[0], [segment for stretch in stretches for segment in stretch.segments()]
    windows = [window for part in segments for window in split_evenly(part, MAX_WINDOW * timeline.fps)]
    detection_frames = [detection.frame for detection in detections]
    choices = []
    for window in windows:
        rows = slice(bisect_left(detection_frames, window.start), bisect_left(detection_frames, window.stop))
        candidates = find_candidates(link_detections(detections[rows]), timeline.width, timeline.height)
        choices += [_choose(part, candidates, timeline.fps) for part in _split(window, candidates, timeline.fps)]

    is_doubles = judge_doubles([Selection(one.frames, one.singles, one.partners_score).line_up for one in choices])
    return [
        Selection(one.frames, one.singles | one.partners if is_doubles else one.singles, one.partners_score)
        for one in choices
    ]


def split_evenly(frames: range, max_length: float) -> list[range]:
    """The fewest parts of equal length, to within a frame, that are no longer than `max_length` frames."""
    count = int(np.ceil(len(frames) / max_length))
    edges = frames.start + np.linspace(0, len(frames), count + 1).round().astype(int)
    return [range(start, stop) for start, stop in pairwise(edges)]


def _split(window: range, candidates: list[Candidate], fps: float) -> list[range]:
    """The window, split wherever a player crosses the net, or one takes over an end from another."""
    active = [candidate for candidate in candidates if candidate.activity.sum() * KEY_INTERVAL >= MIN_STAY]
    changes = []
    for earlier, later in permutations(active, 2):
        before, after = earlier.tracklet.frames, later.tracklet.frames
        follows = np.median(before) < after[0] and before[-1] < np.median(after)
        if follows and (earlier.end == later.end or earlier.person == later.person):
            changes.append(int(before[-1] + after[0] + 1) // 2)
    edges = [window.start]
    for frame in sorted(changes):
        if min(frame - edges[-1], window.stop - frame) >= MIN_STAY * fps:
            edges.append(frame)
    return [range(start, stop) for start, stop in pairwise([*edges, window.stop])]


def _choose(frames: range, candidates: list[Candidate], fps: float) -> _Choice:
    """The best candidate at each end, and the best one beside them there."""
    key_frames = max(len(frames) / fps / KEY_INTERVAL, 1)

    def best(end: int, at: np.ndarray, other_than: Tracklet | None = None) -> tuple[float, Tracklet | None]:
        others = [one for one in candidates if one.end == end and one.tracklet is not other_than]
        scores = [(one.activity[np.isin(one.tracklet.frames, at)].sum() / key_frames, one.tracklet) for one in others]
        return max(scores, key=lambda scored: scored[0], default=(0.0, None))

    firsts = {end: best(end, np.asarray(frames)) for end in (NEAR, FAR)}
    if max(score for score, _ in firsts.values()) < MIN_PLAYER_SCORE:
        return _Choice(frames, {}, {}, 0.0)
    singles = {end: player for end, (score, player) in firsts.items() if player and score >= MIN_OPPONENT_SCORE}
    partners, partners_score = {}, 0.0
    for end, slot in ((NEAR, SECOND_NEAR), (FAR, SECOND_FAR)):
        if end in singles:
            # Only beside the first: whoever is never seen with them may be they themselves, in another light.
            score, partner = best(end, np.intersect1d(singles[end].frames, frames), singles[end])
            if partner and score >= MIN_PLAYER_SCORE:
                partners[slot] = partner
                partners_score += score
    return _Choice(frames, singles, partners, partners_score)
