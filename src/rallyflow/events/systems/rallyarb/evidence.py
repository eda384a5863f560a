"""RallyArb's cues at a candidate contact, and from them its score as a bounce and as a hit.

A measurement that is unreadable is None, and counts neither way.
"""

from dataclasses import dataclass

import numpy as np

from rallyflow.events.decoder_inputs import Wrists
from rallyflow.events.event import Label
from rallyflow.events.systems.rallyarb.candidates import MAX_ENERGY_RATIO, MIN_SLOPE, Cluster
from rallyflow.events.systems.rallyarb.trajectory import AFTER, BEFORE, MIN_POINTS, Trajectory

CONTACT_SECONDS = 0.06
"""Seconds on each side of a candidate contact over which the ball's least distance to a wrist is taken."""
MIN_STROKE_SPEED = 0.5
"""The least speed of a struck ball, in frame heights a second. A far ball that speeds up at a bounce stays below it."""
MIN_KICK = 0.1
"""The ball's least upward change of velocity at a bounce, in frame heights a second: more than perspective gives."""
PHANTOM_RATIO = 1.3
"""The multiple of `contact_reach` beyond which a wrist is too far from the ball for a hit: 0.9 box heights."""
CUE_SCORE = 0.75
"""The score that a candidate contact gains as a bounce or as a hit from each cue that speaks for it."""
ON_TRACK_SCORE = 0.4
"""The score that a hit gains where the ball's track proposed it too, and not a wrist alone."""
EMISSION_COST = 1.0
"""The cost of emitting a bounce or hit, so that one weak cue is emitted only where the rally's order asks for it."""


@dataclass(frozen=True)
class Evidence:
    cluster: Cluster
    time: float
    floor: bool | None = None
    """Whether the ball turns from falling to rising, keeps its horizontal direction and gains no energy."""
    kick: bool | None = None
    """Whether the ball's velocity changes upward, as at every bounce, even if it does not then rise in the picture."""
    redirect: bool | None = None
    """Whether the ball reverses its horizontal direction, or leaves much faster than it came."""
    wrist_distance: float | None = None
    """The distance from the ball to the nearest wrist, in box heights."""
    player: int | None = None
    """The slot of the player whose wrist is nearest to the ball."""
    swing_row: int | None = None
    """The track's row at which the wrist speed of the player nearest to the ball peaks; None with no swing."""


@dataclass(frozen=True)
class ScoredCluster:
    evidence: Evidence
    scores: dict[Label, float]
    """The candidate contact's score as a bounce and as a hit, for the labels that its cues allow."""
    anchor: Label | None
    """The label, bounce or hit, that the decoder must emit here, where the cues agree beyond doubt; else None."""


def measure(cluster: Cluster, ball: Trajectory, wrists: Wrists) -> Evidence:
    """The cues at a candidate contact: the ball's change of motion, and the wrist that is nearest to it."""
    row = cluster.row
    floor, kick, redirect = _motion_cues(ball, row)
    player, distance = _nearest_wrist(ball, wrists, row)
    swing_row = next((swing.row for swing in cluster.swings if swing.player == player), None)
    return Evidence(cluster, float(ball.time[row]), floor, kick, redirect, distance, player, swing_row)


def score_labels(evidence: Evidence, contact_reach: float) -> ScoredCluster:
    """Score a candidate contact as a bounce and as a hit, and fix its label where the cues agree."""
    sources = evidence.cluster.sources
    distance = evidence.wrist_distance
    on_track = bool(sources - {"swing"})
    bent = bool(sources & {"rebound", "turn", "knee"})
    at_wrist = distance is not None and distance <= contact_reach
    out_of_reach = distance is not None and distance > PHANTOM_RATIO * contact_reach
    swung = evidence.swing_row is not None and at_wrist
    hit_like = (swung and evidence.redirect is not False) or (evidence.redirect and not out_of_reach)
    bounce_like = evidence.floor and not swung

    scores: dict[Label, float] = {}
    if on_track and not hit_like:
        cues = _score_cues(evidence.floor, evidence.kick, evidence.kick and bent, "rebound" in sources)
        scores["B"] = cues - EMISSION_COST
    if not out_of_reach and not bounce_like:
        cues = _score_cues(swung, at_wrist, evidence.redirect, evidence.redirect and bent)
        scores["H"] = cues + ON_TRACK_SCORE * on_track - EMISSION_COST

    anchor: Label | None = None
    if swung and evidence.redirect and bent:
        anchor = "H"
    elif evidence.floor and bent and not at_wrist:
        anchor = "B"
    return ScoredCluster(evidence, scores, anchor)


def theil_sen(times: np.ndarray, points: np.ndarray) -> np.ndarray | None:
    """(2,) the Theil-Sen velocity: the median over all pairs of points, or None for too few. NaN times are skipped.

    Outliers in up to 29% of the points cannot move it far.
    """
    is_known = np.isfinite(times)
    if is_known.sum() < MIN_POINTS:
        return None
    times = times[is_known]
    points = points[is_known]
    earlier, later = np.nonzero(times[:, None] < times)
    return np.median((points[later] - points[earlier]) / (times[later] - times[earlier])[:, None], axis=0)


def _motion_cues(ball: Trajectory, row: int) -> tuple[bool | None, bool | None, bool | None]:
    """Whether the ball at a row of its track rebounds (`floor`), is pushed up (`kick`) or is struck (`redirect`)."""
    before = _robust_velocity(ball, row, BEFORE)
    after = _robust_velocity(ball, row, AFTER)
    if before is None or after is None:
        return None, None, None
    reverses = before[0] * after[0] < 0 and min(abs(before[0]), abs(after[0])) > MIN_SLOPE
    gains_energy = after @ after > MAX_ENERGY_RATIO * (before @ before) and np.linalg.norm(after) > MIN_STROKE_SPEED
    redirect = bool(reverses or gains_energy)
    floor = bool(before[1] > MIN_SLOPE and after[1] < -MIN_SLOPE and not redirect)
    kick = bool(before[1] - after[1] > MIN_KICK)
    return floor, kick, redirect


def _robust_velocity(ball: Trajectory, row: int, direction: int) -> np.ndarray | None:
    times, points = ball.side(np.array([row]), direction)
    return theil_sen(times[0, :, 0], points[0])


def _nearest_wrist(ball: Trajectory, wrists: Wrists, row: int) -> tuple[int | None, float | None]:
    """The slot of the player whose wrist is nearest to the ball, and that distance in box heights."""
    reach = ball.frames(CONTACT_SECONDS)
    rows = np.arange(max(row - reach, 0), min(row + reach + 1, len(ball.time)))
    distances = wrists.distances_to(ball.interpolated[rows], rows)
    if np.isnan(distances).all():
        return None, None
    player = int(np.nanargmin(distances))
    return player, float(distances[player])


def _score_cues(*cues: bool | None) -> float:
    return CUE_SCORE * sum(map(bool, cues))
