"""What can be measured at a cluster. A measurement that is unreadable is None, and counts neither way."""

from dataclasses import dataclass

import numpy as np

from rallyflow.events.bodies import Bodies
from rallyflow.events.systems.rallyarb.candidates import MAX_ENERGY_RATIO, MIN_SLOPE
from rallyflow.events.systems.rallyarb.clusters import Cluster
from rallyflow.events.systems.rallyarb.trajectory import MIN_POINTS, Trajectory

CONTACT_SECONDS = 0.06
"""The ball's distance to a wrist is its least within this time of the cluster."""
MIN_STROKE_SPEED = 0.5
"""Frame heights per second. A far ball also speeds up in the picture when it bounces, but stays below this."""
MIN_KICK = 0.1
"""Frame heights per second: a sudden upward change of velocity, beyond what perspective makes of a free flight."""


@dataclass(frozen=True)
class Evidence:
    cluster: Cluster
    time: float
    floor: bool | None
    """The ball turns from falling to rising, keeps its horizontal direction and gains no energy."""
    kick: bool | None
    """Its velocity changes upward, as at every bounce, whether or not it then rises in the picture."""
    redirect: bool | None
    """It reverses its horizontal direction, or leaves much faster than it came."""
    contact: float | None
    """From the ball to the nearest wrist, in box heights."""
    player: int | None
    """Whose wrist that is."""
    swing_row: int | None
    """That player's peak of wrist speed."""


def theil_sen(times: np.ndarray, points: np.ndarray) -> np.ndarray | None:
    """The median of the velocities between all pairs of points, which outliers in 29% of them cannot move far."""
    real = np.isfinite(times)
    if real.sum() < MIN_POINTS:
        return None
    times, points = times[real], points[real]
    first, second = np.nonzero(times[:, None] < times)
    return np.median((points[second] - points[first]) / (times[second] - times[first])[:, None], axis=0)


def measure(cluster: Cluster, path: Trajectory, bodies: Bodies) -> Evidence:
    row = cluster.row
    sides = (path.side(np.array([row]), direction) for direction in (-1, 1))
    before, after = (theil_sen(times[0, :, 0], points[0]) for times, points in sides)
    floor = kick = redirect = None
    if before is not None and after is not None:
        reverses = before[0] * after[0] < 0 and min(abs(before[0]), abs(after[0])) > MIN_SLOPE
        gains = after @ after > MAX_ENERGY_RATIO * (before @ before) and np.linalg.norm(after) > MIN_STROKE_SPEED
        redirect = bool(reverses or gains)
        floor = bool(before[1] > MIN_SLOPE and after[1] < -MIN_SLOPE and not redirect)
        kick = bool(before[1] - after[1] > MIN_KICK)

    reach = path.frames(CONTACT_SECONDS)
    rows = np.arange(max(row - reach, 0), min(row + reach + 1, len(path.time)))
    distances = bodies.contact_distances(rows, path.lookup[rows])
    if np.isnan(distances).all():
        return Evidence(cluster, float(path.time[row]), floor, kick, redirect, None, None, None)
    player = int(np.nanargmin(distances))
    swing_row = next((swing.row for swing in cluster.swings if swing.player == player), None)
    return Evidence(cluster, float(path.time[row]), floor, kick, redirect, float(distances[player]), player, swing_row)
