"""Choose, over a whole shot, the one chain of candidates that best explains a ball in play.

A beam search adds up the evidence of the candidates on a chain and subtracts the cost of its bends and gaps. Lengths
are pixels of a 720p frame and times are ticks of 1/30 s; rewards and costs are in units of log odds.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

START_COST = 7.0
"""To begin a chain: more than two sure candidates earn, so that a lone false one never does."""
TURN_COST = 4.0
"""A bounce or a hit. Visiting a stray candidate takes three such turns."""
MISS_COST = 0.25
"""Per tick without a candidate."""
PRIOR, SURE = 1.5, 3.0
"""A candidate earns its log odds, up to SURE, plus PRIOR: lying on a flight is evidence in itself."""
POSITION_NOISE, SPEED_NOISE, ACCELERATION = 1.5, 0.12, 0.8
"""How far a flight strays from a straight line: in pixels, as a share of the way covered, and per tick squared."""
STROKE_SPEED, TOP_SPEED = 15.0, 220.0
"""Pixels per tick that a stroke usually adds, and that no ball exceeds."""
FLYING_SPEED = 8.0
"""Pixels per tick from which a candidate earns in full. A slower one earns less, so a flight beats a rolling ball."""
RESTING_RADIUS, RESTING_TICKS, RESTING_SHARE = 4.0, 30.0, 0.35
"""A spot that has a candidate in this share of the frames so near in time is a resting ball, or a mark."""
BEAM, WAYS_IN = 64, 3
"""Chains kept in all, and for each candidate."""

_CHAIN = np.dtype([("xy", float, 2), ("velocity", float, 2), ("tick", float), ("total", float), ("node", int)])


@dataclass(frozen=True)
class Shot:
    """The candidates of one shot, in order of time."""

    tick: np.ndarray
    xy: np.ndarray
    evidence: np.ndarray
    """What each earns on a chain at full speed."""
    frame_ticks: float
    """Ticks per frame."""


def evidence(score: np.ndarray) -> np.ndarray:
    score = score.clip(1e-3, 1 - 1e-3)
    return np.minimum(np.log(score / (1 - score)), SURE) + PRIOR


def is_resting(tick: np.ndarray, xy: np.ndarray, frame_ticks: float) -> np.ndarray:
    points = np.column_stack([xy / RESTING_RADIUS, tick / RESTING_TICKS])
    neighbours = KDTree(points).query_ball_point(points, 1, p=np.inf, return_length=True)
    return neighbours > max(RESTING_SHARE * 2 * RESTING_TICKS / frame_ticks, 2)


def link(shot: Shot, max_gap: float) -> list[np.ndarray]:
    """The candidates of each unbroken chain. Chains do not overlap in time, and skip at most `max_gap` ticks."""
    beam = np.empty(0, _CHAIN)
    nodes = [np.array([[-1, -1, 1]])]  # Rows of candidate, node before, and whether a chain starts here.
    node_count, best_total, best_node = 1, 0.0, 0
    for frame in np.split(np.arange(len(shot.tick)), np.flatnonzero(np.diff(shot.tick)) + 1) if len(shot.tick) else []:
        tick = shot.tick[frame[0]]
        beam = beam[tick - beam["tick"] <= max_gap + 1.5 * shot.frame_ticks]
        totals, velocities = _extend(beam, shot, frame)
        ways = np.argsort(-totals, axis=0, kind="stable")[:WAYS_IN]
        chain, spot = ways.ravel(), np.tile(np.arange(len(frame)), len(ways))

        grown = np.empty(len(chain) + len(frame), _CHAIN)
        candidate = np.concatenate([frame[spot], frame])
        grown["xy"], grown["tick"], grown["node"] = shot.xy[candidate], tick, node_count + np.arange(len(grown))
        grown["velocity"] = np.vstack([velocities[chain, spot], np.full((len(frame), 2), np.nan)])
        fresh = best_total - START_COST + 0.5 * _weight(shot) * shot.evidence[frame]
        grown["total"] = np.concatenate([totals[chain, spot], fresh])
        parent = np.concatenate([beam["node"][chain], np.full(len(frame), best_node)])
        nodes.append(np.column_stack([candidate, parent, np.arange(len(grown)) >= len(chain)]))
        node_count += len(grown)

        leader = grown[np.argmax(grown["total"])]
        if leader["total"] > best_total:
            best_total, best_node = leader["total"], leader["node"]
        beam = _prune(beam, grown)
    return _trace(np.vstack(nodes), best_node)


def _extend(beam: np.ndarray, shot: Shot, frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The total and the velocity of each chain (rows) if it went on to each of the frame's candidates (columns)."""
    ticks = (shot.tick[frame[0]] - beam["tick"])[:, None]
    velocity = (shot.xy[frame] - beam["xy"][:, None]) / ticks[..., None]
    speed, old_speed = np.linalg.norm(velocity, axis=2), np.linalg.norm(beam["velocity"], axis=1)[:, None]

    spread = POSITION_NOISE + SPEED_NOISE * old_speed * ticks + ACCELERATION * ticks**2
    stray = np.linalg.norm(velocity - beam["velocity"][:, None], axis=2) * ticks / spread
    flying = 0.5 * _weight(shot) * np.log(spread / POSITION_NOISE) + 2.5 * np.log1p(stray**2 / 3)
    leaving = 1.5 * np.log1p((speed / (np.nan_to_num(old_speed) + STROKE_SPEED)) ** 2) + np.log1p(ticks**2 / 2)
    cost = np.where(np.isnan(old_speed), leaving, np.minimum(flying, TURN_COST + leaving))
    cost += MISS_COST * np.maximum(ticks - shot.frame_ticks, 0) + np.where(speed > TOP_SPEED, np.inf, 0)

    pace = np.minimum(np.log1p(4 * speed) / np.log1p(4 * FLYING_SPEED), 1)
    reward = _weight(shot) * np.minimum(shot.evidence[frame], pace * shot.evidence[frame])
    return beam["total"][:, None] + reward - cost, velocity


def _weight(shot: Shot) -> float:
    """Frames of a fast video are much alike, so each counts for less."""
    return min(shot.frame_ticks, 1.0) ** 0.5


def _prune(beam: np.ndarray, grown: np.ndarray) -> np.ndarray:
    """Keep the best chains, and all new ones: a chain starts out behind."""
    return np.concatenate([beam[np.argsort(-beam["total"], kind="stable")[:BEAM]], grown[np.isfinite(grown["total"])]])


def _trace(nodes: np.ndarray, node: int) -> list[np.ndarray]:
    chains, chain = [], []
    while node > 0:
        candidate, node, starts = nodes[node]
        chain.append(candidate)
        if starts:
            chains.append(np.array(chain[::-1]))
            chain = []
    return chains[::-1]
