"""Choose, over a whole shot, the chains of candidates that best explain one ball in play.

A beam search adds up the evidence of the candidates on a chain and subtracts the cost of its bends and gaps. Positions
are complex pixels of a 720p frame and times are ticks of 1/30 s; rewards and costs are in units of log odds.
"""

from dataclasses import dataclass

import numpy as np

from rallyflow.ball.hypotheses import HYPOTHESIS, begin, extend

START_COST = 13.0
"""To begin a chain: with the next step, more than two sure candidates earn, so that stray ones never do."""
MISS_COST = 0.25
"""Per tick without a candidate."""
FLYING_SPEED = 8.0
"""Pixels per tick from which a candidate earns in full. A slower one earns less, so a flight beats a rolling ball."""
BEAM, WAYS_IN = 48, 4
"""Older chains that are kept, and new ones for each candidate."""
MOST_IN_FRAME = 16
"""Candidates that are tried. A box detector with a low threshold gives hundreds."""


@dataclass(frozen=True)
class Candidates:
    """In order of time."""

    tick: np.ndarray
    position: np.ndarray
    noise: np.ndarray
    """The error expected in each position."""
    evidence: np.ndarray
    """What each earns on a chain at full speed."""

    def __getitem__(self, rows: np.ndarray) -> "Candidates":
        return Candidates(self.tick[rows], self.position[rows], self.noise[rows], self.evidence[rows])


def link(shot: Candidates, frame_ticks: float, max_gap: float) -> list[np.ndarray]:
    """The candidates of each unbroken chain. Chains do not overlap in time, and skip at most `max_gap` ticks."""
    beam = np.empty(0, HYPOTHESIS)
    nodes = [np.array([[-1, -1, 1]], np.int32)]  # Rows of candidate, node before, and whether a chain starts here.
    node_count, best_total, best_node = 1, 0.0, 0
    for rows in np.split(np.arange(len(shot.tick)), np.unique(shot.tick, return_index=True)[1])[1:]:
        rows = rows[np.argsort(-shot.evidence[rows], kind="stable")[:MOST_IN_FRAME]]
        frame = shot[rows]
        beam = beam[frame.tick[0] - beam["tick"] <= max_gap + 1.5 * frame_ticks]
        fresh = begin(frame.tick[0], frame.position, frame.noise)
        fresh["total"], fresh["node"] = best_total - START_COST + frame.evidence / 2, best_node
        grown = np.concatenate([fresh, _best_ways_in(beam, frame, frame_ticks).ravel()])

        order = np.arange(len(grown))
        nodes.append(np.column_stack([rows[order % len(rows)], grown["node"], order < len(rows)]).astype(np.int32))
        grown["node"] = node_count + order
        node_count += len(grown)
        leader = grown[np.argmax(grown["total"])]
        if leader["total"] > best_total:
            best_total, best_node = leader["total"], leader["node"]
        beam = np.concatenate([beam[np.argsort(-beam["total"], kind="stable")[:BEAM]], grown])
    return _trace(np.vstack(nodes), best_node)


def _best_ways_in(beam: np.ndarray, frame: Candidates, frame_ticks: float) -> np.ndarray:
    """The best chains (rows) that go on to each of a frame's candidates (columns)."""
    missed = np.maximum(frame.tick[0] - beam["tick"] - frame_ticks, 0)
    chains = extend(beam, frame.tick[0], frame.position, frame.noise)
    pace = np.minimum(np.log1p(4 * np.abs(chains["velocity"])) / np.log1p(4 * FLYING_SPEED), 1)
    weight = min(frame_ticks, 1.0) ** 0.5  # Frames of a fast video are much alike, so each counts for less.
    chains["total"] += weight * np.minimum(frame.evidence, pace * frame.evidence)
    chains["total"] -= MISS_COST * np.tile(missed, 2)[:, None]
    return np.take_along_axis(chains, np.argsort(-chains["total"], axis=0, kind="stable")[:WAYS_IN], axis=0)


def _trace(nodes: np.ndarray, node: int) -> list[np.ndarray]:
    chains, chain = [], []
    while node > 0:
        candidate, node, starts = nodes[node]
        chain.append(candidate)
        if starts:
            chains.append(np.array(chain[::-1]))
            chain = []
    return chains[::-1]
