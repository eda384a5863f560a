"""From any detector's detections to the track of the ball in play."""

from collections.abc import Iterator

import numpy as np

from rallyflow.ball.glimpses import find_glimpses, with_glimpses
from rallyflow.ball.in_play import evidence, is_in_play, is_resting
from rallyflow.ball.kalman import length
from rallyflow.ball.linking import Measurements, link
from rallyflow.ball.settings import TrackingSettings
from rallyflow.ball.smoothing import smooth
from rallyflow.ball.track import MAX_COPY_S, BallTrack, Detections, capture_times

TICKS_PER_SECOND = 30
"""The ball tracker's units of time in a second, whatever the video's rate. One, a tick, is a usual video's frame."""
REFERENCE_AREA = 1280 * 720
"""The frame area, in pixels, to which the ball tracker scales its lengths, whatever the video's size."""
SURE_NOISE = 0.7
"""The standard error, in pixels, of the position of a sharp ball detection with a score of 1."""
UNSURE_NOISE = 2.0
"""Pixels of error that a score of 0 adds to a ball detection's position."""
BLUR_NOISE = 0.08
"""Pixels of error that a ball detection's position gains for each pixel of half its motion blur."""


def track_ball(detections: Detections, settings: TrackingSettings) -> BallTrack:
    """Link ball detections, smooth each tracklet and bridge its gaps. Positions are the leading end of the blur."""
    time = detections.time
    size = np.array([detections.width, detections.height])
    rows = detections.frame - detections.first_frame
    is_new = ~np.isin(detections.first_frame + np.arange(len(time)), detections.copies)
    is_new[0] = True
    is_new[rows] = True
    new_rows = np.flatnonzero(is_new)

    ticks = TICKS_PER_SECOND * capture_times(time, is_new, detections.fps)
    scale = np.sqrt(REFERENCE_AREA / size.prod())
    streak = np.zeros((len(rows), 2)) if detections.streak is None else scale * detections.streak
    noise = SURE_NOISE + UNSURE_NOISE * (1 - detections.score) + BLUR_NOISE * length(streak)
    measurements = Measurements(ticks[rows], scale * detections.xy, noise, evidence(detections))

    xy = np.full((len(time), 2), np.nan)
    errors = np.full(len(time), np.nan)
    for tracklet in _tracklets_in_play(detections, measurements, streak, settings.max_gap):
        xy[rows[tracklet]] = leading_ends(measurements.position[tracklet], streak[tracklet])
        errors[rows[tracklet]] = noise[tracklet]
        first, last = np.searchsorted(new_rows, rows[tracklet[[0, -1]]])
        row_before = new_rows[:first][-1:]
        xy[row_before] = errors[row_before] = np.nan  # Tracklets that touch would read as one ball that leaps.
        span = new_rows[first : last + 1]
        xy[span] = smooth(ticks[span], xy[span], errors[span]) / scale
    detected = np.isfinite(errors)
    is_outside = ((xy < 0) | (xy > size)).any(axis=1)
    xy[is_outside & ~detected] = np.nan

    shown = shown_rows(time, is_new)
    return BallTrack(
        time=time,
        xy=xy[shown].clip(0, size),
        detected=detected[shown],
        fps=detections.fps,
        width=detections.width,
        height=detections.height,
        first_frame=detections.first_frame,
        cuts=detections.cuts,
    )


def leading_ends(middle: np.ndarray, streak: np.ndarray) -> np.ndarray:
    """(detections, 2) the end of each blur that the ball was moving to, by the steps into and out of it."""
    steps = np.diff(middle, axis=0)
    directions = steps / np.maximum(length(steps), np.finfo(float).tiny)[:, None]
    directions = np.pad(directions, ((1, 1), (0, 0)), mode="edge")
    heading = directions[:-1] + directions[1:]
    return middle + np.sign((heading * streak).sum(axis=1, keepdims=True)) * streak


def shown_rows(time: np.ndarray, is_new: np.ndarray) -> np.ndarray:
    """(frames,) the row whose ball each frame shows: its own, or a duplicate's original, up to MAX_COPY_S."""
    rows = np.arange(len(time))
    original = np.maximum.accumulate(np.where(is_new, rows, 0))
    return np.where(time - time[original] <= MAX_COPY_S, original, rows)


def _tracklets_in_play(
    detections: Detections, measurements: Measurements, streak: np.ndarray, max_gap_s: float
) -> Iterator[np.ndarray]:
    """The detections' rows for each tracklet of the ball in play, between each two cuts in turn."""
    frame_ticks = TICKS_PER_SECOND / detections.fps
    moving = np.flatnonzero(~is_resting(measurements, frame_ticks))
    for rows in np.split(moving, np.searchsorted(detections.frame[moving], sorted(detections.cuts))):
        segment = measurements[rows]
        linked = link(segment, frame_ticks, max_gap_s * TICKS_PER_SECOND)
        flights = [tracklet for tracklet in linked if is_in_play(segment[tracklet])]
        glimpses = find_glimpses(segment, detections.score[rows], streak[rows])
        yield from (rows[tracklet] for tracklet in with_glimpses(flights, glimpses, segment.tick))
