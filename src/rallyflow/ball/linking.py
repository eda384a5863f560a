"""Link ball detections into tracklets: those that, over a whole segment, best explain one ball in play.

A beam search adds up the evidence of the detections on a tracklet and subtracts the cost of its bends and gaps. Lengths
are pixels of a 720p frame and times are ticks of 1/30 s; evidence and costs are in units of log odds.
"""

from dataclasses import dataclass

import numpy as np

from rallyflow.ball.kalman import STATE, initial_states, length, predict_and_update

START_COST = 13.0
"""The cost in log odds of starting a ball tracklet. With its first step, it exceeds what two stray detections earn."""
MISS_COST = 0.25
"""The cost in log odds of each 1/30 s in which a ball tracklet has no detection."""
FLYING_SPEED = 8.0
"""The ball's speed, in pixels per 1/30 s, from which a detection's evidence counts in full: a flight beats a roll."""
CREEPING_SPEED = 0.25
"""The ball's speed, in pixels per 1/30 s, above which a detection's evidence grows with log speed, to FLYING_SPEED."""
BEAM_WIDTH = 48
"""The number of older tracklets that the beam search keeps, so that one can go on after a gap."""
EXTENSIONS = 4
"""The number of tracklets that the beam search keeps for each ball detection: the best that reach it."""
MAX_IN_FRAME = 16
"""The most ball detections of one frame that are linked. A box detector with a low threshold gives hundreds."""

NODE = np.dtype([("detection", np.int32), ("parent", np.int32), ("is_start", bool)])
"""A node in the tree of the ball's beam search. A tracklet's start hangs on the last one's end. Node 0 is the root."""


@dataclass(frozen=True)
class Measurements:
    """Ball detections in order of time, in the tracker's units: ticks of 1/30 s, and pixels of a 720p frame."""

    tick: np.ndarray
    position: np.ndarray
    """(detections, 2) the detections' positions, in pixels of a 720p frame."""
    noise: np.ndarray
    """The standard error of each detection's position, in pixels."""
    evidence: np.ndarray
    """The evidence, in log odds, that each ball detection adds to a tracklet that moves at full speed."""

    def __getitem__(self, rows: np.ndarray) -> "Measurements":
        return Measurements(self.tick[rows], self.position[rows], self.noise[rows], self.evidence[rows])


def link(segment: Measurements, frame_ticks: float, max_gap: float) -> list[np.ndarray]:
    """Link ball detections into tracklets, each as its rows. They do not overlap, and skip at most `max_gap` ticks."""
    beam = np.empty(0, STATE)
    tree = [np.zeros(1, NODE)]
    node_count = 1
    best_score = 0.0
    best_node = 0
    _, frame_starts = np.unique(segment.tick, return_index=True)
    for rows in np.split(np.arange(len(segment.tick)), frame_starts)[1:]:
        rows = rows[np.argsort(-segment.evidence[rows], kind="stable")[:MAX_IN_FRAME]]
        frame = segment[rows]
        tick = frame.tick[0]
        beam = beam[tick - beam["tick"] <= max_gap + 1.5 * frame_ticks]

        started = initial_states(tick, frame.position, frame.noise)
        started["score"] = best_score - START_COST + frame.evidence / 2
        started["node"] = best_node
        grown = np.concatenate([started, _best_extensions(beam, frame, frame_ticks).ravel()], dtype=STATE)

        order = np.arange(len(grown))
        nodes = np.empty(len(grown), NODE)
        nodes["detection"] = rows[order % len(rows)]
        nodes["parent"] = grown["node"]
        nodes["is_start"] = order < len(started)
        tree.append(nodes)
        grown["node"] = node_count + order
        node_count += len(grown)

        leader = grown[np.argmax(grown["score"])]
        if leader["score"] > best_score:
            best_score = leader["score"]
            best_node = leader["node"]
        older = beam[np.argsort(-beam["score"], kind="stable")[:BEAM_WIDTH]]
        beam = np.concatenate([older, grown], dtype=STATE)
    return _backtrack(np.concatenate(tree, dtype=NODE), best_node)


def _best_extensions(beam: np.ndarray, frame: Measurements, frame_ticks: float) -> np.ndarray:
    """(EXTENSIONS, detections) the best tracklets that go on to each of a frame's detections."""
    states = predict_and_update(beam, frame.tick[0], frame.position, frame.noise)
    pace = np.log1p(length(states["velocity"]) / CREEPING_SPEED) / np.log1p(FLYING_SPEED / CREEPING_SPEED)
    weight = min(frame_ticks, 1.0) ** 0.5  # Frames of a fast video are much alike, so each counts for less.
    missed_ticks = np.maximum(frame.tick[0] - beam["tick"] - frame_ticks, 0)
    states["score"] += weight * np.minimum(frame.evidence, np.minimum(pace, 1) * frame.evidence)
    states["score"] -= MISS_COST * np.tile(missed_ticks, 2)[:, None]
    best = np.argsort(-states["score"], axis=0, kind="stable")[:EXTENSIONS]
    return np.take_along_axis(states, best, axis=0)


def _backtrack(tree: np.ndarray, node: int) -> list[np.ndarray]:
    """The tracklets on the way from the search tree's root to a node."""
    tracklets, rows = [], []
    while node > 0:
        detection, node, is_start = tree[node]
        rows.append(detection)
        if is_start:
            tracklets.append(np.array(rows[::-1]))
            rows = []
    return tracklets[::-1]
