"""RallyArb's five generators of candidate frames for a bounce or hit, and the clusters that mark one contact.

Lengths are in frame heights unless stated.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from rallyflow.events.decoder_inputs import Wrists
from rallyflow.events.systems.rallyarb.trajectory import Trajectory
from rallyflow.geometry.vectors import degrees_between, length

Source = Literal["rebound", "swing", "extremum", "turn", "knee"]

SPACING_SECONDS = 0.2
"""The least seconds between two candidate contacts that one of RallyArb's generators proposes."""
MAX_RESIDUAL = 0.008
"""The largest residual of a line fitted to the ball beside a frame, in frame heights. More is a jump of the tracker."""
MIN_SLOPE = 0.03
"""The least speed of the ball, in frame heights a second, at which its direction can be read."""
MIN_RESTITUTION = 0.1
"""The least ratio of upward to downward speed at a bounce. A ball that rises more slowly has only stopped falling."""
MAX_RESTITUTION = 1.6
"""The largest ratio of upward to downward speed at a bounce. Perspective takes it past 1 for a ball that flies away."""
MAX_ENERGY_RATIO = 2.0
"""The largest ratio of the ball's squared speed after a bounce to that before. A racket adds more."""
MIN_PROMINENCE = 0.008
"""The least prominence of a high or low point of the ball, in frame heights: more than a tracker's jitter."""
PROMINENCE_SECONDS = 0.3
"""Seconds on each side of the ball's high or low point in which its prominence is measured. Level longer is stuck."""
MIN_TURN_DEGREES = 30.0
"""The least change of the ball's direction that is a turn, in degrees. Gravity bends a flight by less."""
NEAR_COURT = 0.45
"""The share of the picture's height, from the top, below which the near half of the court lies."""
MIN_KNEE = 0.25
"""The ball's least loss of downward speed, in frame heights a second, at a near bounce that shows no rise."""
SWING_SMOOTHING_SECONDS = 0.04
"""The standard deviation in seconds of the Gaussian that takes a pose model's jitter out of a wrist's velocity."""
MIN_SWING_SECONDS = 0.08
"""The least width in seconds of a peak of wrist speed. A narrower one is a flicker of the pose model."""
MAX_SWING_SECONDS = 1.0
"""Seconds on each side of a peak of wrist speed within which its width is measured. No stroke takes longer."""
MIN_NEAR_SWING_SPEED = 1.6
"""The near player's least wrist speed in a swing, in box heights a second. A wrist seldom reaches it in a run."""
MIN_FAR_SWING_SPEED = 1.2
"""The far player's least wrist speed in a swing, in box heights a second. The pose model smooths over small wrists."""
SWING_SPACING_SECONDS = 0.3
"""The least seconds between two swings of a player, so that a stroke and its follow-through are one."""
CLUSTER_SECONDS = 0.14
"""The longest span of a cluster of candidates for one contact, in seconds: about from a bounce to a half-volley."""
PRECEDENCE: tuple[Source, ...] = ("rebound", "knee", "turn", "extremum", "swing")
"""RallyArb's candidate generators in the order in which they give a contact its frame, the most exact first."""


@dataclass(frozen=True)
class Candidate:
    row: int
    source: Source
    strength: float
    """The strength of a candidate contact's cue, which is comparable only within one generator."""
    player: int | None = None
    """The slot of the player whose swing proposed the candidate; None for a cue of the ball."""


@dataclass(frozen=True)
class Cluster:
    members: tuple[Candidate, ...]

    @property
    def row(self) -> int:
        """The ball track's row that stands for a cluster of candidate contacts: that of its most exact cue."""
        return min(self.members, key=lambda member: (PRECEDENCE.index(member.source), -member.strength)).row

    @property
    def sources(self) -> set[Source]:
        return {member.source for member in self.members}

    @property
    def swings(self) -> list[Candidate]:
        return [member for member in self.members if member.source == "swing"]


def propose(ball: Trajectory, wrists: Wrists) -> list[Candidate]:
    """The candidate contacts of all five of RallyArb's generators, in order of frame."""
    candidates = [*rebounds(ball), *swings(ball, wrists), *extrema(ball), *turns(ball), *knees(ball)]
    return sorted(candidates, key=lambda candidate: candidate.row)


def cluster(candidates: Sequence[Candidate], span: int) -> list[Cluster]:
    """Cluster candidate contacts, given in order: split at the widest gaps until none is longer than `span` frames."""
    runs: list[list[Candidate]] = []
    for candidate in candidates:
        if not runs or candidate.row - runs[-1][-1].row > span:
            runs.append([])
        runs[-1].append(candidate)
        while candidate.row - runs[-1][0].row > span:
            run = runs.pop()
            widest = 1 + int(np.diff([member.row for member in run]).argmax())
            runs += [run[:widest], run[widest:]]
    return [Cluster(tuple(run)) for run in runs]


def rebounds(ball: Trajectory) -> list[Candidate]:
    """Candidate contacts where the ball goes down and then up, with the restitution and the energy of a bounce."""
    down = ball.before.velocity[:, 1]
    up = -ball.after.velocity[:, 1]
    rebounding = (down > MIN_SLOPE) & (up > MIN_RESTITUTION * down) & (up < MAX_RESTITUTION * down)
    is_passive = ball.after.speed**2 < MAX_ENERGY_RATIO * ball.before.speed**2
    strength = np.where(_has_good_lines(ball) & rebounding & is_passive, down + up, 0)
    return _peaks(ball, "rebound", strength, MIN_SLOPE)


def swings(ball: Trajectory, wrists: Wrists) -> list[Candidate]:
    """Candidate hits at the peaks of a player's wrist speed, measured relative to that player's own box."""
    candidates = []
    for player in range(wrists.player_count):
        speed = _wrist_speed(ball, wrists, player)
        rows, _ = find_peaks(
            speed,
            height=MIN_FAR_SWING_SPEED if player % 2 else MIN_NEAR_SWING_SPEED,
            width=MIN_SWING_SECONDS * ball.fps,
            distance=ball.frames(SWING_SPACING_SECONDS),
            wlen=2 * ball.frames(MAX_SWING_SECONDS) + 1,
        )
        candidates += [Candidate(int(row), "swing", float(speed[row]), player) for row in rows]
    return candidates


def extrema(ball: Trajectory) -> list[Candidate]:
    """Candidate contacts at the ball's lowest and highest points in the picture."""
    rows = np.flatnonzero(np.isfinite(ball.detections[:, 1]))
    y = ball.detections[rows, 1]
    reach = ball.frames(PROMINENCE_SECONDS)
    candidates = []
    for signal in (y, -y):
        peaks, properties = find_peaks(signal, prominence=MIN_PROMINENCE, wlen=2 * reach + 1, plateau_size=(1, reach))
        for row, prominence in zip(rows[peaks], properties["prominences"], strict=True):
            candidates.append(Candidate(int(row), "extremum", float(prominence)))
    return candidates


def turns(ball: Trajectory) -> list[Candidate]:
    """Candidate contacts where the ball changes direction sharply."""
    is_moving = np.minimum(ball.before.speed, ball.after.speed) > MIN_SLOPE
    is_sharp = degrees_between(ball.before.velocity, ball.after.velocity) > MIN_TURN_DEGREES
    change = length(ball.after.velocity - ball.before.velocity)
    return _peaks(ball, "turn", np.where(_has_good_lines(ball) & is_moving & is_sharp, change, 0), MIN_SLOPE)


def knees(ball: Trajectory) -> list[Candidate]:
    """Candidate bounces where the ball's fall in the near court suddenly slows."""
    down = ball.before.velocity[:, 1]
    is_falling = _has_good_lines(ball) & (ball.detections[:, 1] > NEAR_COURT) & (down > MIN_SLOPE)
    return _peaks(ball, "knee", np.where(is_falling, down - ball.after.velocity[:, 1], 0), MIN_KNEE)


def _has_good_lines(ball: Trajectory) -> np.ndarray:
    return np.maximum(ball.before.residual, ball.after.residual) < MAX_RESIDUAL


def _peaks(ball: Trajectory, source: Source, strength: np.ndarray, min_strength: float) -> list[Candidate]:
    rows, _ = find_peaks(strength, height=min_strength, distance=ball.frames(SPACING_SECONDS))
    return [Candidate(int(row), source, float(strength[row])) for row in rows]


def _wrist_speed(ball: Trajectory, wrists: Wrists, player: int) -> np.ndarray:
    """(frames,) the speed of a player's faster wrist, in box heights a second; 0 where it cannot be read."""
    within_box = wrists.xy[:, player] - wrists.box_centres[:, player, None]
    velocity = np.gradient(within_box, ball.time, axis=0) / wrists.box_heights[:, player, None, None]
    smoothed = gaussian_filter1d(np.nan_to_num(velocity), SWING_SMOOTHING_SECONDS * ball.fps, axis=0)
    return length(smoothed).max(axis=1)
