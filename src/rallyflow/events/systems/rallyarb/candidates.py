"""The five generators, which propose frames and label none. Lengths are in frame heights unless stated."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from rallyflow.events.bodies import Bodies
from rallyflow.events.systems.rallyarb.trajectory import Trajectory

Source = Literal["rebound", "swing", "extremum", "turn", "knee"]

SPACING_SECONDS = 0.2
"""One generator proposes no two frames nearer than this."""
MAX_RESIDUAL = 0.008
"""A side that strays further from its line holds a jump of the tracker."""
MIN_SLOPE = 0.03
"""Per second: slower motion has no readable direction."""
RESTITUTION = (0.1, 1.6)
"""Upward over downward speed at a bounce. Perspective takes it past 1 for a ball that flies away."""
MAX_ENERGY_RATIO = 2.0
"""Squared speed after over before. A racket adds more."""
MIN_PROMINENCE = 0.008
"""An extremum stands out by more than a tracker's jitter."""
PROMINENCE_SECONDS = 0.3
"""On each side of it. A point that stays level for longer is stuck."""
MIN_TURN_DEGREES = 30.0
"""Gravity bends a stroke by less between the two sides of a frame."""
NEAR_COURT = 0.45
"""The near half of the court lies below this share of the picture."""
MIN_KNEE = 0.25
"""Per second: the loss of downward speed at a near bounce, which from a high camera does not turn the ball upward."""
SWING_SMOOTHING_SECONDS = 0.04
MIN_SWING_SECONDS = 0.08
"""A narrower peak of wrist speed is a flicker of the pose model."""
MIN_SWING_SPEED = (1.6, 1.2)
"""Box heights per second, for the near and the far side, whose small wrists the pose model smooths over."""
SWING_SPACING_SECONDS = 0.3
"""A stroke and its follow-through are one swing."""


@dataclass(frozen=True)
class Candidate:
    row: int
    source: Source
    strength: float
    """Comparable within one source only."""
    player: int | None = None


def propose(path: Trajectory, bodies: Bodies) -> list[Candidate]:
    found = [*rebounds(path), *swings(path, bodies), *extrema(path), *turns(path), *knees(path)]
    return sorted(found, key=lambda candidate: candidate.row)


def rebounds(path: Trajectory) -> list[Candidate]:
    """Two good lines, down then up, with the restitution and the energy of a bounce."""
    down, up = path.before.velocity[:, 1], -path.after.velocity[:, 1]
    passes = _straight(path) & (down > MIN_SLOPE) & (up > RESTITUTION[0] * down) & (up < RESTITUTION[1] * down)
    passes &= path.after.speed**2 < MAX_ENERGY_RATIO * path.before.speed**2
    return _peaks(path, "rebound", np.where(passes, down + up, 0), MIN_SLOPE)


def swings(path: Trajectory, bodies: Bodies) -> list[Candidate]:
    """Peaks in the speed of a player's faster wrist, against that player's own box."""
    found = []
    for player in range(bodies.wrists.shape[1]):
        speed = _wrist_speed(path, bodies, player)
        rows, _ = find_peaks(
            speed,
            height=MIN_SWING_SPEED[player % 2],
            width=MIN_SWING_SECONDS * path.fps,
            distance=path.frames(SWING_SPACING_SECONDS),
            wlen=2 * path.frames(1.0) + 1,
        )
        found += [Candidate(int(row), "swing", float(speed[row]), player) for row in rows]
    return found


def extrema(path: Trajectory) -> list[Candidate]:
    """The ball's lowest and highest points in the picture."""
    rows, reach = np.flatnonzero(np.isfinite(path.real[:, 1])), path.frames(PROMINENCE_SECONDS)
    found = []
    for heights in (path.real[rows, 1], -path.real[rows, 1]):
        peaks, shape = find_peaks(heights, prominence=MIN_PROMINENCE, wlen=2 * reach + 1, plateau_size=(1, reach))
        for row, prominence in zip(rows[peaks], shape["prominences"], strict=True):
            found.append(Candidate(int(row), "extremum", float(prominence)))
    return found


def turns(path: Trajectory) -> list[Candidate]:
    """Sharp changes of direction."""
    before, after = path.before.velocity @ (1, 1j), path.after.velocity @ (1, 1j)
    moving = _straight(path) & (np.minimum(abs(before), abs(after)) > MIN_SLOPE)
    sharp = np.degrees(abs(np.angle(after * before.conj()))) > MIN_TURN_DEGREES
    return _peaks(path, "turn", np.where(moving & sharp, abs(after - before), 0), MIN_SLOPE)


def knees(path: Trajectory) -> list[Candidate]:
    """A fall in the near court that is suddenly checked."""
    down = path.before.velocity[:, 1]
    falling = _straight(path) & (path.real[:, 1] > NEAR_COURT) & (down > MIN_SLOPE)
    return _peaks(path, "knee", np.where(falling, down - path.after.velocity[:, 1], 0), MIN_KNEE)


def _straight(path: Trajectory) -> np.ndarray:
    return np.maximum(path.before.residual, path.after.residual) < MAX_RESIDUAL


def _peaks(path: Trajectory, source: Source, strength: np.ndarray, least: float) -> list[Candidate]:
    rows, _ = find_peaks(strength, height=least, distance=path.frames(SPACING_SECONDS))
    return [Candidate(int(row), source, float(strength[row])) for row in rows]


def _wrist_speed(path: Trajectory, bodies: Bodies, player: int) -> np.ndarray:
    """Box heights per second; 0 where it cannot be read."""
    wrists = bodies.wrists[:, player] - bodies.centres[:, player, None]
    steps = np.gradient(wrists, path.time, axis=0) / bodies.heights[:, player, None, None]
    smooth = gaussian_filter1d(np.nan_to_num(steps), SWING_SMOOTHING_SECONDS * path.fps, axis=0)
    return np.linalg.norm(smooth, axis=2).max(axis=1)
