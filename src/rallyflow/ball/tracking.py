"""From any detector's candidates to the track of the ball in play."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from rallyflow.ball.detections import Detections
from rallyflow.ball.linking import Candidates, evidence, link
from rallyflow.ball.settings import TrackingSettings
from rallyflow.ball.smoothing import smooth
from rallyflow.ball.track import BallTrack
from rallyflow.errors import warn

TICKS_PER_SECOND = 30
REFERENCE_AREA = 1280 * 720
"""Linking and smoothing measure in the pixels of a frame of this area, whatever the video's size."""
EDGE_DISCOUNT = 0.4
"""The share of its evidence that a candidate loses at the frame's left or right edge, where the next court is."""
MIN_TOP_SPEED, MIN_EXTENT = 2.5, 25.0
"""Pixels per tick, and pixels. A chain that never gets this fast, or this far, is not a ball in play."""
RESTING_RADIUS, RESTING_TICKS, RESTING_SHARE = 4.0, 30.0, 0.35
"""A spot that has a candidate in this share of the frames so near in time is a resting ball, or a mark."""
SURE_NOISE, UNSURE_NOISE, BLUR_NOISE = 0.7, 2.0, 0.08
"""A sighting's error in pixels at a score of 1, what a score of 0 adds, and what each pixel of half blur adds."""
PADDING_PERIOD = 5
"""New pictures from one copy to the next in 25 fps padded to 30."""
LONGEST_COPY = 0.15
"""Seconds. A picture that stands for longer is a still scene or a freeze, with no ball in play."""


def track_ball(detections: Detections, settings: TrackingSettings) -> BallTrack:
    """Link the candidates, smooth each chain and bridge its gaps. Positions are the leading end of the blur."""
    size = np.array([detections.width, detections.height])
    scale = np.sqrt(REFERENCE_AREA / size.prod())
    rows = detections.frame - detections.first_frame
    is_new = ~np.isin(detections.first_frame + np.arange(len(detections.time)), detections.repeats)
    ticks = TICKS_PER_SECOND * capture_times(detections.time, is_new)
    streak = np.zeros_like(detections.xy) if detections.streak is None else scale * detections.streak
    noise = SURE_NOISE + UNSURE_NOISE * (1 - detections.score) + BLUR_NOISE * np.linalg.norm(streak, axis=1)

    xy, detected = np.full((len(ticks), 2), np.nan), np.zeros(len(ticks), bool)
    for chain in _chains(detections, ticks[rows], scale, noise, settings.max_gap):
        span = np.arange(rows[chain[0]], rows[chain[-1]] + 1)
        detected[rows[chain]] = is_new[rows[chain]] = True
        span = span[is_new[span]]
        sightings, errors = np.full((len(span), 2), np.nan), np.zeros(len(span))
        sightings[detected[span]] = leading_ends(scale * detections.xy[chain], streak[chain])
        errors[detected[span]] = noise[chain]
        xy[span] = smooth(ticks[span], sightings, errors) / scale
    xy[~detected & ((xy < 0) | (xy > size)).any(axis=1)] = np.nan

    shown = _shown_rows(is_new, detections.time)
    xy, detected = xy[shown].clip(0, size), detected[shown]
    track = BallTrack(
        detections.time, xy, detected, detections.fps, *size.tolist(), detections.first_frame, detections.cuts
    )
    if track.coverage < settings.min_coverage:
        warn(
            f"The ball was found in only {track.coverage:.0%} of the frames, so events may be missing. That is normal "
            "if most of the clip is between points; otherwise the ball may be too small, faint or blurred."
        )
    return track


def capture_times(time: np.ndarray, is_new: np.ndarray) -> np.ndarray:
    """When each picture was taken. Padding with copies shows evenly taken pictures at uneven times."""
    copies = np.cumsum(~is_new)[is_new]
    padded = np.pad(copies, PADDING_PERIOD // 2, mode="edge")
    steady = np.convolve(padded, np.ones(PADDING_PERIOD) / PADDING_PERIOD, mode="valid")
    taken = time.copy()
    taken[is_new] += (steady - copies).clip(-0.4, 0.4) * np.diff(time).min(initial=1)
    return taken


def leading_ends(xy: np.ndarray, streak: np.ndarray) -> np.ndarray:
    """The end of each blur that the ball was moving to, judged by the step, in or out, that lies more along it."""
    steps = np.diff(xy, axis=0)
    steps /= np.linalg.norm(steps, axis=1, keepdims=True) + 1e-9
    inward, outward = (np.vstack([steps[:1], steps]) * streak).sum(1), (np.vstack([steps, steps[-1:]]) * streak).sum(1)
    return xy + np.sign(inward + outward)[:, None] * streak


def _chains(detections: Detections, tick: np.ndarray, scale: float, noise: np.ndarray, max_gap: float) -> Iterator[np.ndarray]:
    """The candidates of each chain that moves like a ball in play, shot by shot."""
    xy, frame_ticks = scale * detections.xy, TICKS_PER_SECOND / detections.fps
    worth = evidence(detections.score)
    sideways = (2 * detections.xy[:, 0] / detections.width - 1).clip(-1, 1)
    worth -= EDGE_DISCOUNT * sideways**2 * worth.clip(0)
    candidates = Candidates(tick, xy @ [1, 1j], noise, worth)
    moving = np.flatnonzero(~_is_resting(tick, xy, frame_ticks))
    for members in np.split(moving, np.searchsorted(detections.frame[moving], sorted(detections.cuts))):
        for chain in link(candidates[members], frame_ticks, max_gap * TICKS_PER_SECOND):
            if _is_in_play(tick[members[chain]], xy[members[chain]]):
                yield members[chain]


def _is_resting(tick: np.ndarray, xy: np.ndarray, frame_ticks: float) -> np.ndarray:
    points = np.column_stack([xy / RESTING_RADIUS, tick / RESTING_TICKS])
    neighbours = KDTree(points).query_ball_point(points, 1, p=np.inf, return_length=True)
    return neighbours > max(RESTING_SHARE * 2 * RESTING_TICKS / frame_ticks, 2)


def _is_in_play(tick: np.ndarray, xy: np.ndarray) -> bool:
    if len(tick) < 3:
        return False
    speed = np.linalg.norm(xy[2:] - xy[:-2], axis=1) / (tick[2:] - tick[:-2])
    return bool(np.percentile(speed, 90) >= MIN_TOP_SPEED and np.ptp(xy, axis=0).max() >= MIN_EXTENT)


def _shown_rows(is_new: np.ndarray, time: np.ndarray) -> np.ndarray:
    """The row whose ball each row shows: a copy shows its original's, until the stillness has lasted too long."""
    rows = np.arange(len(time))
    original = np.maximum.accumulate(np.where(is_new, rows, 0))
    return np.where(time - time[original] <= LONGEST_COPY, original, rows)
