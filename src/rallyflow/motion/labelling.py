"""Label markers of unknown names with bony landmarks, by their distances from other markers and how those vary."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rallyflow.geometry.vectors import length
from rallyflow.skeletons.joints import SIDES
from rallyflow.skeletons.spelling import Points


class Tie(NamedTuple):
    """The statistics of the distance between two bony landmarks, in body heights."""

    usual: float
    spread: float
    """The standard deviation of two landmarks' mean distance across people and laboratories, in body heights."""
    wander: float
    """The usual standard deviation of two landmarks' distance within a trial, in body heights, as skin slides."""


PAIRED_TIES = {
    ("asis", "other asis"): Tie(0.14, 0.016, 0.003),
    ("asis", "psis"): Tie(0.118, 0.014, 0.003),
    ("asis", "other psis"): Tie(0.148, 0.014, 0.003),
    ("psis", "other psis"): Tie(0.056, 0.01, 0.002),
    ("asis", "sacrum"): Tie(0.13, 0.014, 0.003),
    ("asis", "lateral_knee"): Tie(0.28, 0.028, 0.03),
    ("other asis", "lateral_knee"): Tie(0.325, 0.022, 0.03),
    ("psis", "lateral_knee"): Tie(0.32, 0.018, 0.015),
    ("sacrum", "lateral_knee"): Tie(0.325, 0.018, 0.015),
    ("asis", "medial_knee"): Tie(0.285, 0.028, 0.03),
    ("lateral_knee", "medial_knee"): Tie(0.068, 0.008, 0.002),
    ("lateral_knee", "lateral_ankle"): Tie(0.25, 0.012, 0.006),
    ("medial_knee", "lateral_ankle"): Tie(0.252, 0.012, 0.005),
    ("lateral_knee", "medial_ankle"): Tie(0.248, 0.012, 0.006),
    ("lateral_ankle", "medial_ankle"): Tie(0.05, 0.006, 0.001),
    ("lateral_ankle", "calcaneus"): Tie(0.053, 0.009, 0.002),
    ("lateral_ankle", "second_metatarsal"): Tie(0.093, 0.014, 0.003),
    ("calcaneus", "second_metatarsal"): Tie(0.133, 0.014, 0.003),
    ("lateral_knee", "calcaneus"): Tie(0.278, 0.012, 0.01),
    ("shank_cluster", "calcaneus"): Tie(0.17, 0.06, 0.005),
    ("shank_cluster", "second_metatarsal"): Tie(0.2, 0.06, 0.02),
    ("acromion", "other acromion"): Tie(0.2, 0.025, 0.008),
    ("acromion", "asis"): Tie(0.268, 0.02, 0.012),
    ("acromion", "other asis"): Tie(0.312, 0.02, 0.012),
    ("acromion", "psis"): Tie(0.275, 0.018, 0.012),
    ("acromion", "sacrum"): Tie(0.282, 0.02, 0.012),
    ("acromion", "lateral_elbow"): Tie(0.2, 0.012, 0.008),
    ("acromion", "medial_elbow"): Tie(0.2, 0.012, 0.008),
    ("other acromion", "lateral_elbow"): Tie(0.32, 0.02, 0.02),
    ("lateral_elbow", "medial_elbow"): Tie(0.05, 0.007, 0.002),
    ("lateral_elbow", "radial_wrist"): Tie(0.151, 0.009, 0.003),
    ("lateral_elbow", "ulnar_wrist"): Tie(0.148, 0.009, 0.003),
    ("radial_wrist", "ulnar_wrist"): Tie(0.04, 0.009, 0.002),
}
"""The usual distances between pairs of bony landmarks, in body heights, from four people in four marker sets."""
ONE_ORDER = tuple(dict.fromkeys(name for pair in PAIRED_TIES for name in pair if not name.startswith("other")))
"""The bony landmarks in the order of labelling: from the pelvis outwards, each at a known distance from an earlier."""
FAIR_MISFIT = 8.0
"""The cost of a distance between two markers, in squared standard deviations, under which it supports their labels."""
HEIGHT_DOUBT = 0.04
"""The relative standard deviation of a body's height as estimated from its labelled markers."""
SLIP_TAIL = 4.0
"""The degrees of freedom of the Student's t distribution that scores how much two markers' distance varies."""
BEAM = 300
"""The number of partial labellings of markers that the beam search keeps after each landmark."""
MAX_FRAMES = 200
"""The most frames in which markers' distances are measured. Spread over a trial, they serve as well as all would."""
MIN_SEEN_SHARE = 0.5
"""The least visibility of an unlabelled marker, as a share of the labelled ones'. With less it is a reflection."""


def _on_side(name: str, side: str) -> str:
    other = SIDES[side == SIDES[0]]
    return name if name == "sacrum" else f"{other}_{name[6:]}" if name.startswith("other ") else f"{side}_{name}"


TIES = {frozenset(_on_side(name, side) for name in pair): tie for pair, tie in PAIRED_TIES.items() for side in SIDES}
LANDMARKS = tuple(dict.fromkeys(_on_side(name, side) for name in ONE_ORDER for side in SIDES))


def label_markers(markers: np.ndarray, known: Points, wanted: Sequence[str]) -> Points:
    """For each `wanted` bony landmark, the unlabelled marker that fits it, if any, among (frames, markers, 3)."""
    anchors = {name: indices[0] for name, indices in known.items() if name in LANDMARKS}
    seen = np.isfinite(markers[..., 0])
    frames = np.flatnonzero(seen[:, list(anchors.values())].any(axis=1))
    frames = frames[:: len(frames) // MAX_FRAMES + 1]
    taken = {index for indices in known.values() for index in indices}
    enough = MIN_SEEN_SHARE * seen[frames][:, list(anchors.values())].mean() if len(frames) else np.inf
    free = [index for index in range(markers.shape[1]) if index not in taken and seen[frames, index].mean() >= enough]
    if not free or not any(_ties_among(anchors)):
        return {}
    indices = np.array([*anchors.values(), *free])
    means, wanders = _distances(markers[frames][:, indices])
    labels = {name: column for column, name in enumerate(anchors)}
    heights, weights = np.array(
        [(means[labels[a], labels[b]] / tie.usual, (tie.usual / tie.spread) ** 2) for a, b, tie in _ties_among(labels)]
    ).T
    height = np.nansum(weights * heights) / weights[np.isfinite(heights)].sum()
    sought = [name for name in LANDMARKS if name in wanted]
    columns = _best_labelling(means / height, wanders / height, list(anchors), sought)
    found: Points = {name: (int(indices[at]),) for name, at in zip(sought, columns, strict=True) if at >= 0}
    if len(back := [name for name in (*known, *found) if name.endswith("psis")]) == 1 and back[0] in found:
        found["sacrum"] = found.pop(back[0])  # One marker on the back of the pelvis is on its middle.
    return found


def _ties_among(labels: Mapping[str, int]) -> Iterator[tuple[str, str, Tie]]:
    return ((min(pair), max(pair), tie) for pair, tie in TIES.items() if pair <= labels.keys())


def _distances(markers: np.ndarray) -> np.ndarray:
    """(2, markers, markers) the mean and standard deviation of each pair's distance; NaN if never seen together."""
    rows = [np.ma.masked_invalid(length(markers - markers[:, index, None])) for index in range(markers.shape[1])]
    return np.array([[row.mean(axis=0).filled(np.nan), row.std(axis=0).filled(np.nan)] for row in rows]).swapaxes(0, 1)


def _best_labelling(means: np.ndarray, wanders: np.ndarray, known: list[str], sought: list[str]) -> np.ndarray:
    """(sought,) the marker's index for each landmark, or -1, by a beam search.

    The first markers are the `known` ones.
    """
    choices = np.arange(len(known), len(means))
    labellings, costs = np.arange(len(known))[None], np.zeros(1)
    for count, name in enumerate(sought):
        # A second marker at a joint adds little, and a stray one taken for it does harm.
        added = np.full((len(labellings), len(choices)), FAIR_MISFIT if "medial" in name else -FAIR_MISFIT / 2)
        is_tied = np.zeros((len(labellings), 1), bool)
        for markers, other in zip(labellings.T[..., None], [*known, *sought[:count]], strict=True):
            if tie := TIES.get(frozenset((name, other))):
                added += np.where(markers < 0, 0, _misfit(tie, means, wanders)[markers, choices] - FAIR_MISFIT)
                is_tied |= markers >= 0
        added[(labellings[..., None] == choices).any(axis=1) | ~is_tied] = np.inf
        totals = np.c_[costs, costs[:, None] + added]
        order = np.argsort(totals, axis=None, kind="stable")[: min(BEAM, np.isfinite(totals).sum())]
        kept, chosen = np.unravel_index(order, totals.shape)
        labellings, costs = np.c_[labellings[kept], np.r_[-1, choices][chosen]], totals[kept, chosen]
    return labellings[0, len(known) :]


def _misfit(tie: Tie, means: np.ndarray, wanders: np.ndarray) -> np.ndarray:
    """(markers, markers) the cost of each pair of markers as two given landmarks, by its distance's statistics."""
    errors = (means - tie.usual) / np.hypot(tie.spread, HEIGHT_DOUBT * tie.usual)
    return np.nan_to_num(errors**2 + SLIP_TAIL * np.log1p((wanders / tie.wander) ** 2 / SLIP_TAIL), nan=np.inf)
