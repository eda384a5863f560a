"""Link detections into tracklets, one for each person, by where they can have run to and by what they wear.

Each detection earns a reward of up to 1 and each link has a cost, in the same unit. The path with the greatest total
is one tracklet, the best path through the remaining detections is the next, and so on.
"""

from collections.abc import Sequence

import numpy as np

from rallyflow.players.detector import Detection
from rallyflow.players.landmarks import OTHER_CLOTHES, SAME_CLOTHES, colour_distance

MAX_TRACKLETS = 8
"""Enough for four players and the most conspicuous bystanders."""
FULL_CONFIDENCE = 0.6
"""The confidence from which a detection earns its whole reward."""
STILL_REWARD = 0.4
"""The share of the reward that a detection earns if none of it is foreground."""

TOP_SPEED = 3.5
"""Body heights a second: 6 m/s."""
MAX_SPRINT = 0.7
"""Seconds. A longer gap allows no longer move, as a person who ran on would have been detected."""
POSITION_NOISE = 0.3
"""Body heights by which two detections of a person who stands still may differ."""
SLOW_MOVE_COST = 0.3
"""The cost of a move, times its squared share of the longest possible one, so that the nearer of two people wins."""
HEIGHT_NOISE = 0.3
"""The log of the ratio by which two heights of one person may differ at once."""
GROWTH_RATE = 0.15
"""That log ratio's increase in a second, as a person runs to or from the camera."""
MAX_GROWTH_TIME = 1.0
"""Seconds. A longer gap allows no further change of height."""
REENTRY_COST = 4.0
"""The cost of reappearing anywhere, as a person does who has left the picture."""
REENTRY_TIME = 2.0
"""Seconds of absence from which that cost holds. After a shorter one it is greater in proportion."""
LINK_APPEARANCE_WEIGHT = 0.5
"""The cost of a link between plainly different clothes. It is low, as a shirt's front and back may differ."""
NEAREST_COLOURS = 7
"""Clothes are a tracklet's if they match one in so many of its detections: front or back, in sun or in shade."""

MIN_MERGE_LENGTH = 3
"""Detections that a tracklet needs before it is merged into another for its positions alone."""
MAX_MERGE_COST = 0.5
"""The mean motion cost, from each detection to the other tracklet's nearest in time, up to which they are merged."""
MIN_MERGE_FOREGROUND = 0.5
"""The mean foreground share that such a tracklet needs, which keeps out somebody who stands behind the player."""


class Tracklet:
    """The detections of one person in order of time, with their fields as arrays of one row each."""

    def __init__(self, detections: Sequence[Detection]) -> None:
        self.detections = detections
        self.frames = np.array([detection.frame for detection in detections])
        self.times = np.array([detection.time for detection in detections])
        self.hips = np.array([detection.hips for detection in detections])
        self.heights = np.array([detection.height for detection in detections])
        self.stabilised_feet = np.array([detection.stabilised_feet for detection in detections])
        self.stabilised_heights = np.array([detection.stabilised_height for detection in detections])
        self.colours = np.array([detection.colours for detection in detections])
        self.confidences = np.array([detection.confidence for detection in detections])
        self.foreground_shares = np.array([detection.foreground_share for detection in detections])

    def __len__(self) -> int:
        return len(self.detections)

    def colour_distance(self, colours: np.ndarray) -> float:
        """How unlike (2, 3) clothes are to this person's."""
        return nearest_colour_distance(self.colours, colours)


def nearest_colour_distance(looks: np.ndarray, colours: np.ndarray) -> float:
    """How unlike (2, 3) clothes are to the nearest few of the (n, 2, 3) ways in which a person has looked."""
    return float(np.sort(colour_distance(looks, colours))[len(looks) // NEAREST_COLOURS])


def link_detections(detections: Sequence[Detection]) -> list[Tracklet]:
    """The tracklets among detections that are in order of time and have no cut between them."""
    if not detections:
        return []
    everyone = Tracklet(detections)
    costs = _link_costs(everyone)
    certainty = everyone.confidences.clip(0, FULL_CONFIDENCE) / FULL_CONFIDENCE
    rewards = certainty * (STILL_REWARD + (1 - STILL_REWARD) * everyone.foreground_shares)
    tracklets: list[Tracklet] = []
    while np.isfinite(rewards).any() and len(tracklets) < MAX_TRACKLETS:
        path = _best_path(rewards, costs)
        # Step by step a path can drift from one person to the next, so it is found again, held to its usual clothes.
        usual_colours = np.median(everyone.colours[path], axis=0)
        path = _best_path(rewards - _appearance_costs(everyone.colours, usual_colours), costs)
        tracklets.append(Tracklet([detections[index] for index in path]))
        rewards[path] = -np.inf
    return _merge_fragments(tracklets)


def _best_path(rewards: np.ndarray, costs: np.ndarray) -> list[int]:
    """The indices, in order, of the detections whose rewards less the costs of their links are greatest (Viterbi)."""
    totals = rewards.copy()
    previous = np.full(len(rewards), -1)
    for later in np.flatnonzero(np.isfinite(rewards)):
        gains = totals - costs[later]
        if gains.max() > 0:
            previous[later] = gains.argmax()
            totals[later] += gains.max()
    path = [int(totals.argmax())]
    while previous[path[-1]] >= 0:
        path.append(previous[path[-1]])
    return path[::-1]


def _link_costs(everyone: Tracklet) -> np.ndarray:
    """(later, earlier) cost of taking two detections for one person; infinite unless the second is earlier."""
    times = everyone.times
    costs = np.full((len(times), len(times)), np.inf, np.float32)
    for later, count in enumerate(np.searchsorted(times, times)):
        earlier = slice(count)
        elapsed = times[later] - times[earlier]
        moves = everyone.stabilised_feet[earlier] - everyone.stabilised_feet[later]
        motion = _motion_costs(elapsed, moves, everyone.stabilised_heights[earlier], everyone.stabilised_heights[later])
        reentry = REENTRY_COST * np.maximum(1, REENTRY_TIME / elapsed)
        appearance = _appearance_costs(everyone.colours[earlier], everyone.colours[later])
        costs[later, earlier] = np.minimum(motion, reentry) + LINK_APPEARANCE_WEIGHT * appearance
    return costs


def _motion_costs(elapsed: np.ndarray, moves: np.ndarray, heights: np.ndarray, other_heights: np.ndarray) -> np.ndarray:
    """Small for (n, 2) moves and changes of height, in pixels, that a runner can make in the time; steep beyond."""
    distance = np.linalg.norm(moves, axis=1) / np.sqrt(heights * other_heights)
    move = distance / (POSITION_NOISE + TOP_SPEED * np.minimum(elapsed, MAX_SPRINT))
    growth = np.log(other_heights / heights) / (HEIGHT_NOISE + GROWTH_RATE * np.minimum(elapsed, MAX_GROWTH_TIME))
    return move**4 + SLOW_MOVE_COST * move**2 + growth**4


def _appearance_costs(colours: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """0 for the same clothes as the reference, passing 1 where they are plainly different."""
    return np.maximum(colour_distance(colours, reference) - SAME_CLOTHES, 0) / (OTHER_CLOTHES - SAME_CLOTHES)


def _merge_fragments(tracklets: list[Tracklet]) -> list[Tracklet]:
    """The tracklets with those of one person merged. A shirt of two colours makes two."""
    merged: list[Tracklet] = []
    for tracklet in tracklets:
        for index, whole in enumerate(merged):
            if _is_fragment(tracklet, whole):
                detections = [*whole.detections, *tracklet.detections]
                merged[index] = Tracklet(sorted(detections, key=lambda detection: detection.time))
                break
        else:
            merged.append(tracklet)
    return merged


def _is_fragment(part: Tracklet, whole: Tracklet) -> bool:
    """Whether two tracklets are one person: never in the same key frame, and always close to each other."""
    time_gaps = np.abs(part.times[:, None] - whole.times)
    if len(part) < MIN_MERGE_LENGTH or (time_gaps == 0).any():
        return False
    nearest = time_gaps.argmin(axis=1)
    moves = part.stabilised_feet - whole.stabilised_feet[nearest]
    costs = _motion_costs(time_gaps.min(axis=1), moves, part.stabilised_heights, whole.stabilised_heights[nearest])
    is_close = np.minimum(costs, REENTRY_COST).mean() < MAX_MERGE_COST
    return bool(is_close and part.foreground_shares.mean() > MIN_MERGE_FOREGROUND)
