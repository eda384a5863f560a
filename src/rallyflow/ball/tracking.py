"""From any detector's candidates to the track of the ball in play."""

from collections.abc import Iterator

import numpy as np

from rallyflow.ball.copies import capture_times, shown_rows
from rallyflow.ball.detections import Detections
from rallyflow.ball.linking import Candidates, link
from rallyflow.ball.play import evidence, is_in_play, is_resting
from rallyflow.ball.settings import TrackingSettings
from rallyflow.ball.smoothing import smooth
from rallyflow.ball.track import BallTrack

TICKS_PER_SECOND = 30
REFERENCE_AREA = 1280 * 720
"""Linking and smoothing measure in the pixels of a frame of this area, whatever the video's size."""
SURE_NOISE, UNSURE_NOISE, BLUR_NOISE = 0.7, 2.0, 0.08
"""A sighting's error in pixels at a score of 1, what a score of 0 adds, and what each pixel of half blur adds."""


def track_ball(detections: Detections, settings: TrackingSettings) -> BallTrack:
    """Link the candidates, smooth each chain and bridge its gaps. Positions are the leading end of the blur."""
    time, size = detections.time, np.array([detections.width, detections.height])
    rows = detections.frame - detections.first_frame
    is_new = ~np.isin(detections.first_frame + np.arange(len(time)), detections.repeats)
    is_new[0] = is_new[rows] = True
    ticks = TICKS_PER_SECOND * capture_times(time, is_new, detections.fps)
    scale = np.sqrt(REFERENCE_AREA / size.prod())
    streak = np.zeros(len(rows)) if detections.streak is None else scale * detections.streak @ [1, 1j]
    noise = SURE_NOISE + UNSURE_NOISE * (1 - detections.score) + BLUR_NOISE * np.abs(streak)
    candidates = Candidates(ticks[rows], scale * detections.xy @ [1, 1j], noise, evidence(detections))

    xy, errors = np.full((len(time), 2), np.nan), np.full(len(time), np.nan)
    new_rows = np.flatnonzero(is_new)
    for chain in _chains(detections, candidates, settings.max_gap):
        ends = leading_ends(candidates.position[chain], streak[chain])
        xy[rows[chain]], errors[rows[chain]] = np.column_stack([ends.real, ends.imag]), noise[chain]
        first, last = np.searchsorted(new_rows, rows[chain[[0, -1]]])
        before, span = new_rows[:first][-1:], new_rows[first : last + 1]
        xy[before] = errors[before] = np.nan  # Chains that touch would read as one ball that leaps.
        xy[span] = smooth(ticks[span], xy[span], errors[span]) / scale
    detected = np.isfinite(errors)
    xy[~detected & ((xy < 0) | (xy > size)).any(axis=1)] = np.nan

    shown = shown_rows(time, is_new)
    return BallTrack(
        time,
        xy[shown].clip(0, size),
        detected[shown],
        detections.fps,
        detections.width,
        detections.height,
        detections.first_frame,
        detections.cuts,
    )


def leading_ends(middle: np.ndarray, streak: np.ndarray) -> np.ndarray:
    """The end of each blur that the ball was moving to, judged by the step, in or out, that lies more along it."""
    steps = np.exp(1j * np.angle(np.diff(middle)))
    heading = np.append(steps[0], steps) + np.append(steps, steps[-1])
    return middle + np.sign((heading * streak.conj()).real) * streak


def _chains(detections: Detections, candidates: Candidates, max_gap: float) -> Iterator[np.ndarray]:
    """The candidates of each chain that moves like a ball in play, shot by shot."""
    frame_ticks = TICKS_PER_SECOND / detections.fps
    moving = np.flatnonzero(~is_resting(candidates, frame_ticks))
    for shot in np.split(moving, np.searchsorted(detections.frame[moving], sorted(detections.cuts))):
        chains = (shot[chain] for chain in link(candidates[shot], frame_ticks, max_gap * TICKS_PER_SECOND))
        yield from (chain for chain in chains if is_in_play(candidates[chain]))
