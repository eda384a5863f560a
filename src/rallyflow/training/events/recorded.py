"""Real ball tracks with labelled contacts, as TrackNet's are, with simulated detection errors added for training."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np

from rallyflow.ball.files import read_track
from rallyflow.ball.track import BallTrack
from rallyflow.events.event import LABEL_NAMES
from rallyflow.events.reading import read_events
from rallyflow.events.systems.rallyarb_plus.decoder import LATE_FRAMES
from rallyflow.geometry.vectors import length
from rallyflow.training.events.detections import comes_and_goes, hardest_detected
from rallyflow.training.events.noise import smooth_noise, smooth_shift
from rallyflow.training.events.tracks import ON_BALL_DISTANCE, follow

SIZE = (1280, 720)
"""The width and height of TrackNet's videos in pixels."""
RATES = (25, 30)
"""The frame rates of TrackNet's videos. Its label files do not state which."""
SAME_CONTACT_FRAMES = 3
"""Frames within which two labels of one kind, bounce or hit, are one contact."""
MAX_FLIGHT_FRAMES = 60
"""The most frames between two labelled contacts for the stretch to count as fully labelled. More may lack one."""


@dataclass(frozen=True)
class Recording:
    ball: np.ndarray
    """(frames, 2) the ball's labelled position in picture widths; NaN where no ball is visible."""
    marks: list[tuple[float, str]]
    """The labelled contacts: each one's row of the track, which may be fractional, and "bounce" or "hit"."""

    @classmethod
    def read(cls, path: Path) -> Self:
        track, marks = read_track(path, RATES[-1], *SIZE), [(-np.inf, "")]
        for event in read_events(path, RATES[-1]).events:
            row, name = event.frame - track.first_frame - LATE_FRAMES, LABEL_NAMES[event.label]
            if name != marks[-1][1] or row - marks[-1][0] > SAME_CONTACT_FRAMES:
                marks.append((row, name))
        return cls(np.where(track.detected[:, None], track.xy, np.nan) / track.width, marks[1:])

    @property
    def live_marks(self) -> list[tuple[float, str]]:
        """The labelled contacts, without the bounces that follow no hit, which may be of a dead ball."""
        return [mark for (_, before), mark in pairwise([(0.0, ""), *self.marks]) if "hit" in (before, mark[1])]

    def is_fully_marked(self, rows: np.ndarray) -> np.ndarray:
        """Whether each row of the track lies between a labelled bounce and hit, where no label can be missing.

        After the last bounce comes no hit, and before the first hit no bounce.
        """
        is_known = np.zeros(len(rows), bool)
        ends = [(0.0, "bounce"), *self.marks, (len(self.ball) - 1.0, "hit")]
        for (first, before), (last, after) in pairwise(ends):
            if before != after and last - first < MAX_FLIGHT_FRAMES:
                is_known |= (rows >= first) & (rows <= last)
        for row, _ in set(self.marks) - set(self.live_marks):
            is_known &= np.abs(rows - row) > SAME_CONTACT_FRAMES
        return is_known


def faulty_track(rng: np.random.Generator, recording: Recording) -> tuple[BallTrack, np.ndarray]:
    """A labelled ball track through a simulated detector and tracker, and (frames,) whether its point is the ball."""
    fps, (width, height) = int(rng.choice(RATES)), SIZE
    times, faults = np.arange(len(recording.ball)) / fps, rng.uniform(0, 1) ** 1.5
    difficulty = 0.6 * rng.normal(size=len(times)) + smooth_noise(rng, times, 0.1) + smooth_noise(rng, times, 0.6)
    paths = [np.where((difficulty < hardest_detected(faults))[:, None], recording.ball, np.nan)]
    for place in rng.choice(recording.ball[np.isfinite(recording.ball[:, 0])], 4):
        path = place + rng.uniform(0, 0.03) * smooth_shift(rng, times, *rng.uniform(0.2, 0.8, 2))
        paths.append(np.where(comes_and_goes(rng, times, faults)[:, None], path, np.nan))
    points = follow(rng, np.stack(paths, axis=1), times, fps, is_greedy=rng.random() < 0.5, hits=[])
    track = BallTrack(times, np.round(points * width), np.isfinite(points[:, 0]), fps, width, height)
    return track, length(points - recording.ball) < ON_BALL_DISTANCE
