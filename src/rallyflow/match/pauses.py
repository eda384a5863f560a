"""Evidence in the pauses between tennis points: that the players changed ends, or that a point went undetected."""

from typing import NamedTuple

import numpy as np

from rallyflow.match.lattice import FAULT, LET, Lattice

LONG_PAUSE = (1.6, 2.6)
"""The range over which a pause between points turns from ordinary to long, in multiples of the clip's median pause."""
CHANGE_BY_PAUSE = (0.5, 4.0)
"""The likelihood ratio for a change of ends, given an ordinary pause between points, and given a long one."""
CHANGE_BY_LOOKS = (0.5, 5.0)
"""The likelihood ratio for a change of ends, if the players' clothes say that they stayed, and that they changed."""
UNSEEN_POINT = (0.002, 0.02)
"""The odds that an undetected point was played in an ordinary pause between points, and in a long one."""


class Pauses(NamedTuple):
    """The evidence in the pause before each run of strokes, if a tennis point begins there. Each array is (runs,)."""

    change: np.ndarray
    """The likelihood ratio that the players changed ends in the pause before each run of strokes."""
    unseen: np.ndarray
    """The odds that an undetected point was played in the pause before each run of strokes."""


def weigh_pauses(lattice: Lattice) -> Pauses:
    """The evidence in each pause between tennis points, from its length against the median and the players' clothes."""
    results = lattice.results.max(axis=(1, 2))
    is_served = results.max(axis=1) > lattice.idle(fed=0.01)
    is_decided = is_served & (results.argmax(axis=1) != FAULT) & (results.argmax(axis=1) != LET)
    seconds, looks = np.zeros(len(results)), np.ones(len(results))
    between_points, last = [], None
    for index, run in enumerate(lattice.runs):
        if last is not None:
            seconds[index] = run.start - lattice.runs[last].end
            if None not in (swaps := (run.is_swapped, lattice.runs[last].is_swapped)):
                looks[index] = CHANGE_BY_LOOKS[swaps[0] != swaps[1]]
            if is_served[index] and is_decided[last]:
                between_points.append(seconds[index])
        last = index if is_served[index] else last
    lengths = seconds / max(np.median(between_points), 1.0) if between_points else 0 * seconds
    return Pauses(looks * np.interp(lengths, LONG_PAUSE, CHANGE_BY_PAUSE), np.interp(lengths, LONG_PAUSE, UNSEEN_POINT))


def is_mirrored(lattice: Lattice) -> bool:
    """Whether a match's video is a mirror image, as from a phone's front camera: games then begin from the left."""
    points = lattice.results[lattice.results.max(axis=(1, 2, 3)) > lattice.idle(fed=0.01)].max(axis=3)
    sides, boxes = np.divmod(points.reshape(-1, 4).argmax(axis=1), 2)
    # A game has four points or more, and in a tie-break an end serves at most as many running.
    firsts = [index for index in range(1, len(sides) - 5) if (sides[index : index + 6] != sides[index - 1]).all()]
    return len(firsts) >= 2 and bool(boxes[firsts].mean() > 0.75)
