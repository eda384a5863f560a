"""Simulated ball tracks: random play through a random camera, detector and tracker.

Points are (..., 2) in picture widths, and NaN where nothing is detected.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.geometry.vectors import length
from rallyflow.synthetic.rally import Rally
from rallyflow.synthetic.viewpoints import random_camera
from rallyflow.training.events.detections import distractors, is_detected, project
from rallyflow.training.events.noise import smooth_noise, smooth_shift
from rallyflow.training.events.play import Play, simulate_play

RATE_SHARES = {
    (60, 60): 0.24,
    (50, 50): 0.1,
    (30, 30): 0.17,
    (25, 25): 0.18,
    (24, 24): 0.02,
    (60, 50): 0.1,
    (30, 25): 0.08,
    (50, 60): 0.04,
    (60, 30): 0.02,
    (30, 15): 0.02,
    (25, 30): 0.03,
}
"""The share of simulated videos for each pair of (played, filmed) frame rates. If unequal, frames repeat or drop."""
ON_BALL_DISTANCE = 0.006
"""Picture widths from the true ball within which a simulated track's point counts as the ball."""
GREEDY_SHARE = 0.7
"""The share of simulated ball tracks that are made by a greedy filter, whose errors are the harder ones to learn."""


@dataclass(frozen=True)
class SimulatedTrack:
    track: BallTrack
    play: Play
    is_on_ball: np.ndarray
    """(frames,) whether the track's point is the ball in play."""


@dataclass(frozen=True)
class CameraWarp:
    """A simulated camera's effect on picture positions: barrel distortion, and a pan, zoom or hand-held shake."""

    shift: np.ndarray
    """(frames, 2) the picture's shift from the camera's movement, in picture widths."""
    zoom: np.ndarray
    """(frames,) the camera's zoom factor in each frame."""
    barrel: float
    centre: np.ndarray

    @classmethod
    def random(cls, rng: np.random.Generator, times: np.ndarray, picture_height: float) -> Self:
        strength = rng.random()
        tripod, panning, hand_held = (0, 0), (0.035, 0), (0.01, 0.0015)
        pan, shake = strength * rng.choice([tripod, panning, hand_held], p=[0.62, 0.3, 0.08])
        shift = pan * smooth_shift(rng, times, 1.8, 2.5) * (1, 0.3) + shake * smooth_shift(rng, times, 0.2, 0.2)
        zoom = np.exp(pan * smooth_noise(rng, times, 3))
        return cls(shift, zoom, barrel=max(rng.uniform(-3, 1), 0), centre=np.array([1, picture_height]) / 2)

    def apply(self, points: np.ndarray) -> np.ndarray:
        """(frames, points, 2) picture positions after the camera's zoom, shift and barrel distortion."""
        offsets = (points - self.centre) * self.zoom[:, None, None] + self.shift[:, None]
        return self.centre + offsets * (1 + self.barrel * length(offsets)[..., None] ** 2) ** -0.4


def simulate_track(rng: np.random.Generator, rallies: Sequence[Rally], seconds: float) -> SimulatedTrack:
    """A simulated ball track, with a detector's errors, of parts of these rallies, and the truth behind it."""
    fps, filmed_fps = list(RATE_SHARES)[rng.choice(len(RATE_SHARES), p=list(RATE_SHARES.values()))]
    width = int(rng.choice([1920, 1280, 854], p=[0.6, 0.35, 0.05]))
    camera = random_camera(rng, width, round(width * rng.choice([9 / 16, 3 / 4, 16 / 9], p=[0.92, 0.05, 0.03])))
    times = np.arange(round(seconds * fps)) / fps
    exposures, exposure_times = _exposures(rng, times, fps, filmed_fps)
    play = simulate_play(rng, rallies, exposure_times)

    is_greedy = rng.random() < GREEDY_SHARE
    faults = rng.uniform(0.15, 1) if is_greedy else rng.uniform(0, 0.95) ** 1.6
    ball = project(camera, play.ball)[:, None]
    detected_ball = np.where(is_detected(rng, play, camera, times, faults)[:, None, None], ball, np.nan)
    detections = np.hstack([detected_ball, distractors(rng, play, camera, times, faults)])
    noise = rng.normal(size=(exposures[-1] + 1, *detections.shape[1:]))[exposures]
    warp = CameraWarp.random(rng, times, camera.height / width)
    noise_sd = np.exp(rng.uniform(np.log(1e-4), np.log(1e-3 if is_greedy else 1.6e-3)))
    detections = warp.apply(detections) + noise * noise_sd
    detections[~camera.sees(detections * width)] = np.nan

    points = follow(rng, detections, times, fps, is_greedy, play.hit_times)
    decimals = 0 if is_greedy or rng.random() < 0.5 else 2
    xy = np.round(points * width, decimals)
    track = BallTrack(times, xy, np.isfinite(xy[:, 0]), fps, camera.width, camera.height)
    return SimulatedTrack(track, play, length(points - warp.apply(ball)[:, 0]) < ON_BALL_DISTANCE)


def follow(
    rng: np.random.Generator, detections: np.ndarray, times: np.ndarray, fps: float, is_greedy: bool, hits: list[float]
) -> np.ndarray:
    """(frames, 2) a ball track from simulated detections, by one of two simulated trackers.

    Some then lose stretches: anywhere, or around these hits.
    """
    points = track_greedily(rng, detections, fps) if is_greedy else track_carefully(rng, detections)
    gaps = []
    if rng.random() < 0.35:
        starts = rng.uniform(0, times[-1], rng.poisson(times[-1] * rng.uniform(0.1, 1)))
        gaps += [(start, start + rng.uniform(0.1, 0.7)) for start in starts]
    if rng.random() < 0.2:
        gaps += [(hit - rng.uniform(0, 0.6), hit + rng.uniform(0, 0.6)) for hit in hits if rng.random() < 0.5]
    for start, end in gaps:
        points[(times > start) & (times < end)] = np.nan
    return points


def track_greedily(rng: np.random.Generator, detections: np.ndarray, fps: float) -> np.ndarray:
    """(frames, 2) a ball track by a constant-velocity filter that reports its predictions as detections.

    `detections` is (frames, detections, 2), with the ball first. The filter takes the one nearest to its prediction, so
    it stays on a distractor while that lasts, and flies off at the speed of a jump. With nothing in its gate it coasts
    for about 0.12 s, then starts afresh.
    """
    gate = rng.uniform(0.045, 0.09)
    gate_growth = rng.uniform(0, 0.25)
    max_misses = round(fps * (0.12 if rng.random() < 0.85 else rng.uniform(0.05, 0.25)))
    velocity_gain = rng.uniform(0.4, 0.7)
    ball_bonus = rng.uniform(0, 0.04)
    position_gain = min(rng.uniform(0.8, 1.1), 1)

    track = np.full((len(detections), 2), np.nan)
    position = np.full(2, np.nan)
    velocity = np.zeros(2)
    misses = max_misses + 1
    for frame, points in enumerate(detections.tolist()):
        position = position + velocity
        is_lost = misses > max_misses
        costs = {
            index: 0 if is_lost else math.dist(point, position) - ball_bonus * (index == 0)
            for index, point in enumerate(points)
            if not math.isnan(point[0])
        }
        nearest = min(costs, key=costs.__getitem__, default=None)
        if nearest is None or costs[nearest] >= gate * (1 + gate_growth * misses):
            misses += 1
        elif is_lost:
            position = detections[frame, nearest]
            velocity = np.zeros(2)
            misses = 0
        else:
            innovation = detections[frame, nearest] - position
            position = position + position_gain * innovation
            velocity = velocity + velocity_gain * innovation / (1 + 0.7 * misses)
            misses = 0
        if misses <= max_misses:
            track[frame] = position
    return track


def track_carefully(rng: np.random.Generator, detections: np.ndarray) -> np.ndarray:
    """(frames, 2) a ball track by a simulated tracker that leaves gaps empty, but fills some with a distractor."""
    track = detections[:, 0].copy()
    is_missed = np.isnan(track[:, 0])
    gap_numbers = np.cumsum(~is_missed)
    gap_count = gap_numbers[-1] + 1
    is_fooled = is_missed & (rng.random(gap_count) < rng.uniform(0, 0.6))[gap_numbers]
    distractor = rng.integers(1, detections.shape[1], gap_count)[gap_numbers]
    track[is_fooled] = detections[is_fooled, distractor[is_fooled]]
    if rng.random() < 0.15:
        smoothed = np.apply_along_axis(np.convolve, 0, track, (0.2, 0.6, 0.2), "same")
        return np.where(np.isnan(smoothed), track, smoothed)
    return track


def _exposures(rng: np.random.Generator, times: np.ndarray, fps: int, filmed_fps: int) -> tuple[np.ndarray, np.ndarray]:
    """For each simulated frame, the index of the camera's exposure that it shows, and its ball's time in seconds.

    A detection falls anywhere along the ball's streak, which is an error in time.
    """
    lag = rng.random() * (filmed_fps != fps)
    exposures = np.round(times * filmed_fps + lag).astype(int)
    count = exposures[-1] + 1
    streak_errors = rng.uniform(0, 0.55) ** 2 * rng.normal(size=count)
    return exposures, (np.arange(count) - lag + streak_errors)[exposures] / filmed_fps
