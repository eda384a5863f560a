"""The sudden sounds of a video, any of which may be a racket on the ball."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rallyflow.files import read_arrays
from rallyflow.video.reader import Video
from rallyflow.video.sound import SAMPLE_RATE, Sound, read_sound
from rallyflow.video.timeline import with_margins

HOP = 192
"""The hop size of the sound's spectrogram, in samples: 4 ms."""
WINDOW = np.hanning(2 * HOP).astype(np.float32)
BAND_EDGES_HZ = np.array([250, 625, 1125, 1875, 4000, 8000])
"""The edges in hertz of five bands of sound. A hit fills all, a shoe's squeak the fourth, and a vowel the first two."""
NOISE_FLOOR = 1e-9
"""The noise floor, as a share of full-scale power, so that a rise out of digital silence is not infinitely sudden."""
ATTACK = range(3)
"""The hops of 4 ms from a sound's onset, over which the power of its attack is averaged."""
BEFORE = range(-13, -1)
"""The hops of 4 ms before a sound's onset, over which the background's power is averaged."""
AFTER = range(12, 28)
"""The hops of 4 ms after a sound's onset, by which a racket's hit has died away and a syllable has not."""
MIN_RISE_DB = 3.0
"""The least rise in a sound's power, in decibels, that is an onset."""
SETTLING_S = 0.06
"""Seconds after the sound begins in which no onset is sought, as there is nothing to compare a rise with."""
APART = 10
"""The least spacing of a sound's onsets, in hops of 4 ms. Of two rises within 40 ms, only the larger is an onset."""
BLOCK = 2500
"""The number of 4 ms hops of sound whose spectra are computed in one block."""
STAMP_JITTER = HOP
"""Audio samples by which a decoded piece of sound may miss the end of the one before, and still follow it."""


@dataclass(frozen=True)
class Onsets:
    time: np.ndarray
    """(onsets,) each onset's time in rising seconds, on the frames' clock. A file's sound may run early or late."""
    strength: np.ndarray
    """(onsets,) each sound's strength in decibels: its rise, plus half its fall and level. Only the order counts."""
    span: np.ndarray
    """(2,) the first and the last second of the sound that was searched for onsets."""

    def __len__(self) -> int:
        return len(self.time)

    def save(self, path: Path) -> None:
        np.savez_compressed(path, allow_pickle=False, **vars(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**read_arrays(path))


def detect_onsets(video: Video) -> Onsets:
    """Detect the sudden sounds in a video's span and its margins. A silent video has none."""
    start, end = with_margins(video.start, video.end or video.duration or None)
    return find_onsets(read_sound(replace(video, start=start)) or iter(()), start, end)


def find_onsets(sound: Sound, start: float = 0.0, end: float | None = None) -> Onsets:
    """A sound's onsets from `start` to `end` seconds: the peaks of the rise in power over all frequency bands."""
    powers = np.concatenate([np.empty((0, len(BAND_EDGES_HZ) - 1)), *_band_powers(sound, start, end or math.inf)])
    times = start + (np.arange(len(powers)) + 1) * HOP / SAMPLE_RATE
    if len(powers) <= AFTER.stop:
        return Onsets(np.empty(0), np.empty(0), np.array([start, start]))
    attack, before, after = (_mean_db(powers, hops) for hops in (ATTACK, BEFORE, AFTER))
    rise = attack - before
    highest = sliding_window_view(np.pad(rise, APART), 2 * APART + 1).max(axis=1)
    # The start of a recording is sudden too. A file that is mostly digital silence holds only sounds that were put in.
    is_audible = powers.max(axis=1) > NOISE_FLOOR
    first = times[is_audible.argmax() if is_audible.mean() > 0.5 else 0] + SETTLING_S
    is_onset = (rise == highest) & (rise > MIN_RISE_DB) & (times > first)
    strength = rise + (attack - after) / 2 + attack / 2
    return Onsets(times[is_onset].round(4), strength[is_onset].round(2), np.array([first, times[-1]]))


def _mean_db(powers: np.ndarray, hops: range) -> np.ndarray:
    """(hops,) a sound's mean power over these offsets from each hop, in decibels, averaged over the frequency bands."""
    padded = np.pad(powers, ((AFTER.stop, AFTER.stop), (0, 0)), mode="reflect")
    total = sum(padded[AFTER.stop + hop :][: len(powers)] for hop in hops)
    return 10 * np.log10(np.divide(total, len(hops)) + NOISE_FLOOR).mean(axis=1)


def _band_powers(sound: Sound, start: float, end: float) -> Iterator[np.ndarray]:
    """Blocks of (hops, bands) sound power, the first hop at `start`.

    The channels' powers are added, so none cancels.
    """
    edges = BAND_EDGES_HZ * len(WINDOW) // SAMPLE_RATE
    for samples in _blocks(sound, start, end):
        spectra = np.fft.rfft(sliding_window_view(samples, len(WINDOW), axis=1)[:, ::HOP] * WINDOW)
        yield np.add.reduceat((np.abs(spectra / HOP) ** 2).mean(axis=0), edges, axis=1)[:, :-1]


def _blocks(sound: Sound, start: float, end: float) -> Iterator[np.ndarray]:
    """(channels, samples) blocks of sound, of at most BLOCK hops, that overlap by one hop. Gaps are silent."""
    block_samples = BLOCK * HOP
    block, filled, first = np.zeros((2, block_samples + HOP), np.float32), 0, 0
    for time, samples in sound:
        if time >= end:
            break
        place = round((time - start) * SAMPLE_RATE) - first
        place = filled if abs(place - filled) <= STAMP_JITTER else place
        while (stop := place + samples.shape[1]) > filled:
            kept = slice(min(max(place, filled), block.shape[1]), min(stop, block.shape[1]))
            block[:, kept], filled = np.nan_to_num(samples[:, kept.start - place : kept.stop - place]), kept.stop
            if filled == block.shape[1]:
                yield block
                block, filled = np.pad(block[:, -HOP:], ((0, 0), (0, block_samples))), HOP
                place, first = place - block_samples, first + block_samples
    if filled >= len(WINDOW):
        yield block[:, :filled]
