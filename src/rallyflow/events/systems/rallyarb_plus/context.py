"""What the network reads beside the ball: where the video starts and ends, and the players' bodies.

A feature is 0 where its source is absent, so a track may come alone. The shipped weights were trained on exactly these.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.events.decoder_inputs import Wrists
from rallyflow.events.systems.rallyarb_plus.cleaning import Observations
from rallyflow.events.systems.rallyarb_plus.features import POSITION_SCALE, STEP_RATE
from rallyflow.geometry.vectors import length

SWING_SECONDS = 1 / 15
"""To either side of a frame, over which a wrist's speed is taken. Over less, a far player's is all jitter."""
STRIDE_SECONDS = 0.2
"""The same for the speed of a whole body."""
USUAL_HEIGHT = 0.08
"""Picture widths: a player's box between a far one's and a near one's."""

_PLAYER_MIRROR = [-1, 1] * 3 + [1] * 4
CONTEXT_MIRROR = np.array([1, *_PLAYER_MIRROR * 2], dtype=np.float32)
"""Multiplies the features into those of the mirrored picture."""


@dataclass(frozen=True)
class Context:
    """One row for each frame of a segment between cuts. NaN where a thing is not seen."""

    time: np.ndarray
    """(frames,) seconds."""
    centres: np.ndarray
    """(frames, players, 2) picture widths, of the players' boxes. Even slots are on the near side."""
    heights: np.ndarray
    """(frames, players) picture widths."""
    swings: np.ndarray
    """(frames, players) box heights a second: the faster wrist's speed against its box."""

    @classmethod
    def of(cls, segment: BallTrack, wrists: Wrists) -> Self:
        arms = (wrists.xy - wrists.box_centres[:, :, None]) / wrists.box_heights[..., None, None]
        before, after = (arms[_rows_at(segment.time, segment.time + lag)] for lag in (-SWING_SECONDS, SWING_SECONDS))
        swings = np.fmax.reduce(length(after - before), axis=2) / (2 * SWING_SECONDS)
        centres, heights = wrists.box_centres / segment.width, wrists.box_heights / segment.width
        return cls(segment.time, centres, heights, swings)

    @classmethod
    def of_ball_alone(cls, time: np.ndarray) -> Self:
        nobody = np.empty((len(time), 0))
        return cls(time, np.empty((len(time), 0, 2)), nobody, nobody)


def context_features(context: Context, ball: Observations, start: float, steps: int, zoom: float = 1.0) -> np.ndarray:
    """(steps, len(CONTEXT_MIRROR)) from `start` seconds. The arguments are those of `track_features`."""
    times = start + np.arange(steps) / STEP_RATE
    is_unfilmed = np.abs(times - times.clip(context.time[0], context.time[-1])) > 0.5 / STEP_RATE
    seen = np.hstack([_player(context, side, ball, times, zoom) for side in (0, 1)])
    return np.column_stack([is_unfilmed, np.where(is_unfilmed[:, None], 0, seen)]).astype(np.float32)


def _player(context: Context, side: int, ball: Observations, times: np.ndarray, zoom: float) -> np.ndarray:
    """Of whoever on this side is nearest to the ball: the ball beside them, their place, their run and their swing."""
    slots = np.arange(side, context.heights.shape[1], 2)
    if not len(slots):
        return np.zeros((len(times), len(_PLAYER_MIRROR)))
    rows = _rows_at(context.time, times)
    offsets = (ball.at(times)[:, None] - context.centres[rows][:, slots]) / context.heights[rows][:, slots, None]
    nearest = np.nan_to_num(length(offsets), nan=np.inf).argmin(axis=1)
    slot, offset = slots[nearest], offsets[np.arange(len(times)), nearest]
    height, swing = context.heights[rows, slot], context.swings[rows, slot]
    place = (context.centres[rows, slot] - np.median(ball.xy, axis=0)) * (zoom * POSITION_SCALE)
    before, after = (context.centres[_rows_at(context.time, times + STRIDE_SECONDS * way), slot] for way in (-1, 1))
    run = (after - before) / (2 * STRIDE_SECONDS * height[:, None])
    size = np.log(zoom * height / USUAL_HEIGHT)
    columns = np.arcsinh(2 * offset), place, np.arcsinh(run), size, np.isfinite(size), np.log1p(swing), swing >= 0
    return np.nan_to_num(np.column_stack(columns))


def _rows_at(frame_times: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The row of the frame that is nearest to each time. One that lies midway, however it was rounded, is the later."""
    first, last = np.searchsorted(frame_times, [times.min(), times.max()])
    rows = np.arange(max(first - 1, 0), min(last + 1, len(frame_times)))
    return (np.interp(times, frame_times[rows], rows) + 0.501).astype(int)
