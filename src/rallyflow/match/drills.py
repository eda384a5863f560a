"""Find serving practice: a series of serves that nobody returns, in an order that no game would give."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from rallyflow.match.evidence import Stroke
from rallyflow.match.lattice import PRACTICE_SERVE, Lattice
from rallyflow.match.search import Candidates

TO_ONE_BOX = 4
"""The number of unreturned serves in a row to one service box that shows practice. A point with a let has three."""
UNRETURNED = 9
"""The number of unreturned serves in a row that shows practice, wherever they go. A love game has at most eight."""
SEEMS_RETURNED = 0.1
"""The largest share of practised serves that seem returned, as when the ball comes off the fence."""


class _Serve(NamedTuple):
    """The serve with which a run of consecutive strokes most likely begins."""

    run: int
    stroke: Stroke
    box: int
    shots: int
    """The number of strokes in a serve's rally, counting the serve."""


def practised_serves(lattice: Lattice) -> dict[int, Stroke]:
    """The serves of a clip's serving practice, each by the index of its run of strokes. A cut ends a series."""
    practised: dict[int, Stroke] = {}
    for (is_short, _), group in groupby(_serves(lattice), lambda serve: (serve.shots <= 2, serve.stroke.view)):
        if is_short and _is_practice(series := list(group)):
            practised |= {serve.run: serve.stroke for serve in series}
    return practised


def without_points(candidates: Candidates, runs: Collection[int]) -> Candidates:
    """A clip's candidate tennis points, less those that hold one of the given practice serves."""
    points, stray = candidates.points.copy(), candidates.stray.copy()
    for run in runs:
        stray[run] = PRACTICE_SERVE
        for further in range(points.shape[1]):
            points[max(run - further, 0) : run + 1, further] = 0
    return replace(candidates, points=points, stray=stray)


def _serves(lattice: Lattice) -> Iterator[_Serve]:
    """The serve of each run of consecutive strokes that is likelier a served rally than not."""
    is_played = lattice.results.max(axis=(1, 2, 3), initial=0) > lattice.idle(fed=0.01)
    for index in np.flatnonzero(is_played).tolist():
        run = lattice.runs[index]
        (_, box, _), course = max(run.courses.items(), key=lambda item: item[1].weight)
        if course.is_served:
            yield _Serve(index, replace(run.strokes[course.strokes[0]], side=course.side), box, len(course.strokes))


def _is_practice(series: Sequence[_Serve]) -> bool:
    by_box = groupby(series, lambda serve: (serve.stroke.side, serve.box))
    unreturned = [sum(serve.shots == 1 for serve in same) for _, same in by_box]
    is_unplayed = sum(unreturned) >= (1 - SEEMS_RETURNED) * len(series)
    return is_unplayed and (max(unreturned) >= TO_ONE_BOX or sum(unreturned) >= UNRETURNED)
