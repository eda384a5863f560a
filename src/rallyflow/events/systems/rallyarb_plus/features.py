"""The event network's input: the ball's motion at a fixed rate, whatever the clip's own rate and resolution.

The network advances in steps of 1/30 s. Each step holds two bins, in which it reads the track and places contacts.
The shipped weights were trained on exactly these features: a change here needs a new training.
"""

import numpy as np

from rallyflow.events.systems.rallyarb_plus.cleaning import TIME_SLACK, Observations

STEP_RATE = 30.0
"""The event network's time steps in a second."""
BINS_PER_STEP = 2
"""The time bins in each step of the event network: two, so that nothing of a clip at 60 fps is lost."""
BIN_RATE = STEP_RATE * BINS_PER_STEP
"""The event network's time bins in a second."""
CONTEXT_BINS = 16
"""The time bins on either side of the event network's step from which its input features are computed."""
VELOCITY_SPANS = ((-1, 0), (0, 1), (-4, 0), (0, 4), (-CONTEXT_BINS, 0), (0, CONTEXT_BINS))
"""The time bins, from the event network's step, between which the ball's velocity is taken: sharp, to steady."""
TURN_SPANS = (2, 4, 8)
"""Time bins of 1/60 s to either side of the event network's step, over which the ball's change of velocity is taken."""
SLOW_SPEED = 0.04
"""The ball's speed in picture widths a second above which the input is compressed: near, it is 50 times as fast."""
POSITION_SCALE = np.array([6, 10])
"""The factors that bring the ball's x and y, in picture widths from their medians, to about unit size."""
EDGE_MARGIN = 0.03
"""The distance from the picture's edge, in picture widths, within which the ball may be leaving the picture."""
MAX_GAP_SECONDS = 3.0
"""The seconds at which the event network's input for a gap in the ball's track is capped."""
TRACKED_GAP_SECONDS = 0.06
"""Seconds between two ball observations under which there is no gap: no frame is missing, even at 24 fps."""

_VECTOR_FEATURES = len(VELOCITY_SPANS) + len(TURN_SPANS) + 1
_SCALAR_FEATURES = 9
TRACK_MIRROR = np.array([-1, 1] * _VECTOR_FEATURES + [1] * _SCALAR_FEATURES, dtype=np.float32)
"""The signs that turn the event network's ball features into those of the mirrored picture."""


def bin_times(start: float, steps: int) -> np.ndarray:
    """(steps * BINS_PER_STEP,) the time of each of the event network's bins in seconds, from `start`."""
    return start + np.arange(steps * BINS_PER_STEP) / BIN_RATE


def track_features(ball: Observations, start: float, steps: int, zoom: float = 1.0) -> np.ndarray:
    """(steps, features) the event network's input from `start` seconds: the ball's motion, position and gaps.

    `zoom` enlarges the motion, as a longer lens would. Training varies it.
    """
    times = bin_times(start - CONTEXT_BINS / BIN_RATE, steps + 2 * CONTEXT_BINS // BINS_PER_STEP)
    points = ball.at(times)

    def at_steps(by_bin: np.ndarray, offset: int = 0) -> np.ndarray:
        return by_bin[CONTEXT_BINS + offset :: BINS_PER_STEP][:steps]

    def velocity(first: int, last: int) -> np.ndarray:
        return (at_steps(points, last) - at_steps(points, first)) * (zoom * BIN_RATE / (last - first) / SLOW_SPEED)

    velocities = [velocity(first, last) for first, last in VELOCITY_SPANS]
    turns = [velocity(0, span) - velocity(-span, 0) for span in TURN_SPANS]
    motion = np.arcsinh(np.hstack(velocities + turns)) / 2

    position = (at_steps(points) - np.median(ball.xy, axis=0)) * (zoom * POSITION_SCALE)
    x, y = at_steps(points).T
    edge_distances = np.column_stack([0.5 - np.abs(x - 0.5), y, ball.picture_height - y])
    near_edge = np.exp(-edge_distances / EDGE_MARGIN)

    since, until = _seconds_to_observations(ball.time, times)
    gap = np.column_stack([at_steps(since + until, offset) for offset in range(BINS_PER_STEP)])
    waits = np.column_stack([at_steps(since), at_steps(until), gap])
    log_waits = np.log1p(np.minimum(waits, MAX_GAP_SECONDS) * STEP_RATE) / 2
    is_tracked = gap < TRACKED_GAP_SECONDS

    return np.hstack([motion, position, near_edge, log_waits, is_tracked]).astype(np.float32)


def _seconds_to_observations(observed: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each time, the seconds since the ball's last observation and until its next. One at that time is the last."""
    padded = np.concatenate([[-np.inf], observed, [np.inf]])
    following = np.searchsorted(padded, times + TIME_SLACK)
    return np.maximum(times - padded[following - 1], 0), padded[following] - times
