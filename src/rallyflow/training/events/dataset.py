"""The event network's training examples: one window of a simulated or a recorded track each, with its targets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.events.systems.rallyarb_plus.cleaning import Observations, is_observation
from rallyflow.events.systems.rallyarb_plus.features import BIN_RATE, BINS_PER_STEP, STEP_RATE, bin_times
from rallyflow.events.systems.rallyarb_plus.network import KINDS, WINDOW_STEPS, window_features
from rallyflow.synthetic.rally import Rally
from rallyflow.training.events.network import DEPTH_UNIT
from rallyflow.training.events.noise import smooth_noise
from rallyflow.training.events.recorded import Recording, faulty_track
from rallyflow.training.events.tracks import simulate_track

TARGETS = {kind: (kind,) for kind in KINDS} | {
    "hit": ("near hit", "far hit"),
    "bounce": ("near bounce", "far bounce"),
    "unmarked": ("none", "dead bounce"),
}
"""The event network's target labels for a time bin, each with its possible classes. People's are the last three."""
UNKNOWN_PHASE = -100
"""The target for a rally's phase where it is not known: the label that torch's cross-entropy ignores."""
CONTACT_SD_SECONDS = 0.012
"""The standard deviation in seconds of the Gaussian that marks a simulated contact in the event network's target."""
MARK_SD_SECONDS = 0.02
"""The standard deviation in seconds of a contact that a person marked: a whole frame, and sometimes the next one."""
SECOND_PASS_SHARE = 0.25
"""The share of training tracks that lose most of their false detections, as in the event network's second pass."""
MIN_OBSERVATIONS = 11
"""The fewest observations of the ball in a training window. One with fewer teaches nothing, and is drawn again."""
LOG_ZOOM_SD = 0.12
"""The standard deviation of the log zoom that augments a ball's motion, so that the network relies on no one lens."""
EDGE_SECONDS = (-14, 5.5)
"""Seconds inwards from each end of a training window between which its video starts or ends, at random."""
WINDOW_SECONDS = WINDOW_STEPS / STEP_RATE


class Example(NamedTuple):
    features: np.ndarray
    """(steps, FEATURES) the event network's input for one window."""
    contacts: np.ndarray
    """(bins, TARGETS) the target probability of each kind of contact; all 0 where nothing is known."""
    phase: np.ndarray
    """(steps,) the target phase of the rally, as an index of PHASES, or UNKNOWN_PHASE."""
    on_ball: np.ndarray
    """(steps,) 1 where the track is on the ball in play, and else 0; NaN where it has no observation."""
    position: np.ndarray
    """(steps, 2) the ball's depth and height, scaled to about unit size; NaN between points, and where unknown."""


def simulated_example(rng: np.random.Generator, rallies: Sequence[Rally]) -> Example:
    while True:
        simulated = simulate_track(rng, rallies, WINDOW_SECONDS)
        track = simulated.track
        is_filmed = (track.time >= rng.uniform(*EDGE_SECONDS)) & (track.time[::-1] >= rng.uniform(*EDGE_SECONDS))
        if (is_kept := is_filmed & _kept(rng, track, simulated.is_on_ball)).sum() >= MIN_OBSERVATIONS:
            break
    times = bin_times(rng.uniform(0, 1 / STEP_RATE), WINDOW_STEPS)
    rows = _rows(track, times)
    _, depth, height = simulated.play.ball[rows].T
    return Example(
        features=_features(rng, Observations.of(track, is_kept), track.time[is_filmed], times[0]),
        contacts=_contact_targets(simulated.play.contacts, times, CONTACT_SD_SECONDS, otherwise="none"),
        phase=simulated.play.phase[rows],
        on_ball=np.where(is_kept, simulated.is_on_ball, np.nan)[rows],
        position=np.column_stack([depth / DEPTH_UNIT, np.sqrt(height) * 2 - 2]),
    )


def recorded_example(rng: np.random.Generator, recordings: Sequence[Recording]) -> Example:
    frames = np.array([len(recording.ball) for recording in recordings])
    while True:
        recording = recordings[rng.choice(len(recordings), p=frames / frames.sum())]
        track, is_on_ball = faulty_track(rng, recording)
        times = bin_times(rng.uniform(0, track.time[-1]) - WINDOW_SECONDS / 2, WINDOW_STEPS)
        is_kept = _kept(rng, track, is_on_ball) & (track.time >= times[0]) & (track.time <= times[-1])
        if is_kept.sum() >= MIN_OBSERVATIONS:
            break
    marks = [(row / track.fps, name) for row, name in recording.live_marks]
    contacts = _contact_targets(marks, times, MARK_SD_SECONDS, otherwise="unmarked")
    is_at_mark = contacts[:, list(TARGETS).index("unmarked")] < 0.99
    is_filmed = ((times >= 0) & (times <= track.time[-1]))[::BINS_PER_STEP]
    return Example(
        features=_features(rng, Observations.of(track, is_kept), track.time, times[0]),
        contacts=contacts * (is_at_mark | recording.is_fully_marked(times * track.fps))[:, None],
        phase=np.full(WINDOW_STEPS, UNKNOWN_PHASE),
        on_ball=np.where(is_filmed, np.where(is_kept, is_on_ball, np.nan)[_rows(track, times)], np.nan),
        position=np.full((WINDOW_STEPS, 2), np.nan),
    )


def _kept(rng: np.random.Generator, track: BallTrack, is_on_ball: np.ndarray) -> np.ndarray:
    """(frames,) which of a simulated ball track's points the event network is shown in training."""
    if rng.random() < SECOND_PASS_SHARE:
        return is_observation(track) & (is_on_ball | (smooth_noise(rng, track.time, 0.2) > 0.8))
    return is_observation(track)


def _features(rng: np.random.Generator, ball: Observations, filmed: np.ndarray, start: float) -> np.ndarray:
    return window_features(ball, filmed, start, zoom=np.exp(rng.normal(0, LOG_ZOOM_SD)))


def _rows(track: BallTrack, times: np.ndarray) -> np.ndarray:
    """(steps,) the ball track's row at each step of the event network, from its bins' times."""
    return np.round(times[::BINS_PER_STEP] * track.fps).astype(int).clip(0, len(track) - 1)


def _contact_targets(contacts: list[tuple[float, str]], times: np.ndarray, sd: float, otherwise: str) -> np.ndarray:
    """(bins, TARGETS) the event network's targets: a Gaussian of sum 1 at each contact, and `otherwise` elsewhere."""
    names = list(TARGETS)
    targets = np.zeros((len(times), len(names)))
    for time, name in contacts:
        targets[:, names.index(name)] += np.exp(-0.5 * ((times - time) / sd) ** 2)
    targets /= sd * BIN_RATE * np.sqrt(2 * np.pi)
    targets[:, names.index(otherwise)] = np.maximum(1 - targets.sum(axis=1), 0)
    return targets.astype(np.float32)
