"""Two kinds of tracker, which turn a detector's answers into a track. Points are complex, in picture widths.

Each takes (frames, candidates), with the ball in column 0 and NaN for what is not seen.
"""

import numpy as np

from rallyflow.training.events.detector import NOTHING


def follow_greedily(rng: np.random.Generator, candidates: np.ndarray, fps: float) -> np.ndarray:
    """A constant-velocity filter, as in the benchmark's fixtures, that reports its guesses as sightings.

    It takes the candidate nearest to its guess, so it stays on a decoy while that lasts, and it flies off at the speed
    of a jump. With nothing in its gate it coasts for about 0.12 s, then starts afresh.
    """
    gate, widening = rng.uniform(0.045, 0.09), rng.uniform(0, 0.25)
    patience = round(fps * (0.12 if rng.random() < 0.85 else rng.uniform(0.05, 0.25)))
    gain, preference = rng.uniform(0.4, 0.7), rng.uniform(0, 0.04)
    trust = min(rng.uniform(0.8, 1.1), 1)
    track = np.full(len(candidates), NOTHING)
    place, velocity, misses = NOTHING, 0j, patience + 1
    for frame, row in enumerate(candidates.tolist()):
        place += velocity
        lost = misses > patience
        best, nearest = None, gate * (1 + widening * misses)
        for column, point in enumerate(row):
            if point != point:
                continue
            distance = column * 1e-3 if lost else abs(point - place) - preference * (column == 0)
            if distance < nearest:
                best, nearest = point, distance
        if best is None:
            misses += 1
        else:
            velocity = 0j if lost else velocity + gain * (best - place) / (1 + 0.7 * misses)
            place, misses = best if lost else place + trust * (best - place), 0
        if misses <= patience:
            track[frame] = place
    return track


def follow_carefully(rng: np.random.Generator, candidates: np.ndarray) -> np.ndarray:
    """A tracker that leaves its gaps empty, and in some of them takes a decoy. Some smooth what they saw."""
    track = candidates[:, 0].copy()
    gaps = np.cumsum(np.isfinite(track))
    fooled = np.isnan(track) & (rng.random(gaps[-1] + 1) < rng.uniform(0, 0.6))[gaps]
    decoy = rng.integers(1, candidates.shape[1], gaps[-1] + 1)[gaps]
    track[fooled] = candidates[fooled, decoy[fooled]]
    smoothed = np.convolve(track, (0.2, 0.6, 0.2), "same") if rng.random() < 0.15 else track
    return np.where(np.isnan(smoothed), track, smoothed)
