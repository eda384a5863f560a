"""Simulated tracks with their true contacts, and the arrays that the network learns from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.events.systems.rallyarb_plus.cleaning import sightings
from rallyflow.events.systems.rallyarb_plus.features import RATE, SLOTS, Path, describe, slot_times
from rallyflow.events.systems.rallyarb_plus.network import KINDS, STEPS
from rallyflow.synthetic.rally import Rally
from rallyflow.synthetic.viewpoints import random_camera
from rallyflow.training.events.detector import NOTHING, decoys, drift, found, image
from rallyflow.training.events.play import Play, stage_play
from rallyflow.training.events.trackers import follow_carefully, follow_greedily

RATES = {(60, 60): 0.24, (50, 50): 0.1, (30, 30): 0.17, (25, 25): 0.2, (24, 24): 0.02}
RATES |= {(60, 50): 0.1, (30, 25): 0.08, (50, 60): 0.04, (60, 30): 0.02, (25, 30): 0.03}
"""How often a video has each rate and was filmed at another, so that frames are repeated or dropped."""
ON_BALL = 0.006
"""Picture widths within which a point counts as the ball."""
BLUR_SECONDS = 0.012
"""The spread of a contact's time in the target."""


@dataclass(frozen=True)
class Simulated:
    track: BallTrack
    play: Play
    on_ball: np.ndarray


def simulate_track(rng: np.random.Generator, rallies: Sequence[Rally], seconds: float) -> Simulated:
    """Random play through a random camera, detector and tracker."""
    fps, filmed_at = list(RATES)[rng.choice(len(RATES), p=list(RATES.values()))]
    width = int(rng.choice([1920, 1280, 854], p=[0.6, 0.35, 0.05]))
    camera = random_camera(rng, width, round(width * rng.choice([9 / 16, 3 / 4, 16 / 9], p=[0.92, 0.05, 0.03])))
    times = np.arange(round(seconds * fps)) / fps
    lag = rng.random()
    exposure = np.round(times * filmed_at + lag).astype(int) if filmed_at != fps else np.arange(len(times))
    # A detection falls anywhere along the ball's streak, which is an error in time.
    moments = np.arange(exposure[-1] + 1) - (lag if filmed_at != fps else 0)
    moments = (moments + rng.uniform(0, 0.55) ** 2 * rng.normal(size=len(moments)))[exposure] / filmed_at
    play = stage_play(rng, rallies, moments)

    greedy = rng.random() < 0.68
    trouble = rng.uniform(0.15, 1) if greedy else rng.uniform(0, 0.95) ** 2
    ball = image(camera, play.ball)
    seen = np.where(found(rng, play, camera, times, trouble), ball, NOTHING)
    candidates = np.column_stack([seen, decoys(rng, play, camera, times, trouble)])
    noise = rng.normal(size=(exposure[-1] + 1, candidates.shape[1], 2)) @ (1, 1j)
    lens = _random_lens(rng, times, camera.height / width)
    scatter = np.exp(rng.uniform(np.log(1e-4), np.log(1e-3 if greedy else 1.6e-3)))
    candidates = lens(candidates) + noise[exposure] * scatter
    inside = camera.sees(np.stack([candidates.real, candidates.imag], axis=-1) * width)
    candidates[~inside] = NOTHING
    points = follow_greedily(rng, candidates, fps) if greedy else follow_carefully(rng, candidates)
    if rng.random() < 0.25:
        for start in rng.uniform(0, seconds, rng.poisson(seconds / 3)):
            points[(times > start) & (times < start + rng.uniform(0.1, 0.8))] = NOTHING
    xy = np.round(np.column_stack([points.real, points.imag]) * width, 0 if greedy or rng.random() < 0.5 else 2)
    track = BallTrack(times, xy, np.isfinite(points), fps, camera.width, camera.height)
    return Simulated(track, play, abs(points - lens(ball[:, None])[:, 0]) < ON_BALL)


def _random_lens(rng: np.random.Generator, times: np.ndarray, aspect: float) -> Callable[[np.ndarray], np.ndarray]:
    """What becomes of (frames, points) in a camera that may be wide-angled, and stands, pans or is held in the hand."""
    pan, shake = rng.random() * np.array([(0, 0), (0.035, 0), (0.01, 0.0015)][rng.choice(3, p=[0.62, 0.3, 0.08])])
    shift = pan * (drift(rng, times, 1.8) + 0.3j * drift(rng, times, 2.5))
    shift += shake * (drift(rng, times, 0.2) + 1j * drift(rng, times, 0.2))
    zoom, barrel, centre = np.exp(pan * drift(rng, times, 3)), max(rng.uniform(-3, 1), 0), complex(1, aspect) / 2

    def lens(points: np.ndarray) -> np.ndarray:
        offsets = (points - centre) * zoom[:, None] + shift[:, None]
        return centre + offsets * (1 + barrel * abs(offsets) ** 2) ** -0.4

    return lens


def make_example(rng: np.random.Generator, rallies: Sequence[Rally]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Features by step, the chance of each kind by slot, and by step: phase, on the ball, depth and height."""
    while True:
        simulated = simulate_track(rng, rallies, STEPS / RATE)
        track, play = simulated.track, simulated.play
        kept = sightings(track)
        if rng.random() < 0.25:  # The decoder's second look is at a track without most of its decoys.
            kept &= simulated.on_ball | (drift(rng, track.time, 0.2) > 0.8)
        for age in (track.time, track.time[::-1]):  # A clip may start or end anywhere.
            kept &= age >= rng.uniform(-25, 4.5)
        if kept.sum() > 10:
            break
    start = rng.uniform(0, 1 / RATE)
    path = Path(track.time[kept], track.xy[kept] / track.width, track.height / track.width)
    times = slot_times(start, STEPS)
    kinds = np.zeros((len(times), len(KINDS)))
    for time, kind in zip(play.contact_times, play.contact_kinds, strict=True):
        kinds[:, kind] += np.exp(-0.5 * ((times - time) / BLUR_SECONDS) ** 2)
    kinds /= BLUR_SECONDS * RATE * SLOTS * np.sqrt(2 * np.pi)
    kinds[:, 0] = np.maximum(1 - kinds.sum(axis=1), 0)
    frames = np.minimum(np.round(times[::SLOTS] * track.fps).astype(int), len(track) - 1)
    on_ball = np.where(kept, simulated.on_ball, np.nan)
    state = np.column_stack([play.phase, on_ball, play.ball[:, 1] / 6, np.sqrt(play.ball[:, 2]) * 2 - 2])[frames]
    return describe(path, start, STEPS, zoom=np.exp(rng.normal(0, 0.12))), kinds.astype(np.float32), state
