"""Track a rigid body segment from three markers, to fill occluded markers and find joints' centres of rotation."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from rallyflow.geometry.vectors import length, unit
from rallyflow.motion.gaps import interpolate

RIGID_M = 0.015
"""The largest standard deviation in metres of a marker's position on its own segment. Skin slides about 0.01."""
SEGMENT_M = 0.45
"""The most metres between two markers of one segment: a thigh's length."""
MAX_NEIGHBOURS = 6
"""The number of an occluded marker's most rigid neighbours among which three are sought to reconstruct it."""
MIN_COMMON_FRAMES = 10
"""The fewest frames in which two markers must both be seen to show that they move together."""
MAX_COMPARED_FRAMES = 1000
"""The most frames that are sampled from a trial to test whether markers move rigidly together."""
MAX_CLUSTER = 8
"""The most markers of one segment among which the widest triangle is sought."""
PRIOR_WEIGHT = 0.03
"""The weight of the prior guess in a fit of a joint's centre of rotation: (0.5 cm of fit error / 3 cm) squared."""


@dataclass(frozen=True)
class Segment:
    """A rigid body segment's position and orientation in each frame, from its markers; NaN where they are hidden."""

    origin: np.ndarray
    """(frames, 3) the position of the segment's origin."""
    axes: np.ndarray
    """(frames, 3, 3) the segment's orientation, with an axis in each column."""

    @classmethod
    def through(cls, first: np.ndarray, second: np.ndarray, third: np.ndarray) -> Self:
        """A rigid segment from three markers' paths, with its origin at the first and its first axis to the second."""
        along = unit(second - first)
        normal = unit(np.cross(along, third - first))
        return cls(first, np.stack([along, np.cross(normal, along), normal], axis=-1))

    @classmethod
    def of_cluster(cls, markers: np.ndarray) -> Self:
        """A rigid segment from a marker cluster, by the three markers that are best seen and furthest apart."""

        def seen_area(corners: tuple[np.ndarray, ...]) -> float:
            return float(np.nansum(length(np.cross(corners[1] - corners[0], corners[2] - corners[0]))))

        return cls.through(*max(combinations(markers.swapaxes(0, 1)[:MAX_CLUSTER], 3), key=seen_area))

    def to_local(self, points: np.ndarray) -> np.ndarray:
        return np.einsum("fij,fi->fj", self.axes, points - self.origin)

    def to_world(self, local: np.ndarray) -> np.ndarray:
        return self.origin + (self.axes @ local[..., None])[..., 0]


def fill_from_neighbours(markers: np.ndarray, index: int) -> np.ndarray:
    """(frames, 3) one marker's path in metres, with its gaps filled by rigid-body motion from three on its segment.

    It stays NaN where no three markers are seen that keep their places beside it.
    """
    marker = filled = markers[:, index]
    for three in _steadiest_triples(markers, index):
        segment = Segment.through(*(markers[:, other] for other in three))
        filled = np.where(np.isnan(filled), segment.to_world(interpolate(segment.to_local(marker))), filled)
        if np.isfinite(filled).all():
            break
    return filled


def _steadiest_triples(markers: np.ndarray, index: int) -> list[tuple[int, ...]]:
    """The index triples of markers that move rigidly with a given one and are seen in its gaps, most rigid first."""
    seen = np.isfinite(markers[:, index, 0])
    sample = markers[np.flatnonzero(seen)[:: 1 + seen.sum() // MAX_COMPARED_FRAMES]]
    distances = np.ma.masked_invalid(length(sample - sample[:, index, None]))
    is_near = (distances.mean(axis=0).filled(np.inf) < SEGMENT_M) & (distances.count(axis=0) >= MIN_COMMON_FRAMES)
    helps = is_near & np.isfinite(markers[~seen, :, 0]).any(axis=0)
    neighbours = [other for other in np.argsort(distances.std(axis=0).filled(np.inf)) if helps[other]]

    def scatter(three: tuple[int, ...]) -> float:
        local = Segment.through(*(sample[:, other] for other in three)).to_local(sample[:, index])
        local = local[np.isfinite(local[:, 0])]
        return float(length(local.std(axis=0))) if len(local) >= MIN_COMMON_FRAMES else np.inf

    ranked = sorted((scatter(three), three) for three in combinations(neighbours[:MAX_NEIGHBOURS], 3))
    return [three for metres, three in ranked if metres < RIGID_M]


def centre_of_rotation(upper: Segment, lower: Segment, guess: np.ndarray) -> np.ndarray:
    """(frames, 3) the joint centre about which two segments rotate, by least squares (SCoRE: Ehrig et al., 2006).

    A hinge leaves that point free along its axis, and a joint that hardly bends leaves it free altogether. There the
    (frames, 3) `guess` decides.
    """
    seen = np.isfinite(upper.axes + lower.axes + guess[..., None]).all(axis=(1, 2))
    together = np.concatenate([upper.axes, -lower.axes], axis=2)
    near_guess = np.sqrt(PRIOR_WEIGHT) * np.concatenate([np.zeros_like(upper.axes), lower.axes], axis=2)
    matrix = np.concatenate([together[seen], near_guess[seen]]).reshape(-1, 6)
    target = np.concatenate([(lower.origin - upper.origin)[seen], np.sqrt(PRIOR_WEIGHT) * (guess - lower.origin)[seen]])
    if not seen.any():
        return np.full_like(guess, np.nan)
    in_upper, in_lower = np.linalg.lstsq(matrix, target.ravel())[0].reshape(2, 3)
    return (upper.to_world(in_upper) + lower.to_world(in_lower)) / 2
