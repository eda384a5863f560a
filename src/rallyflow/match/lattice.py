"""The lattice of candidate tennis points: every way to join runs of strokes into lets, a fault and a deciding rally.

Likelihoods here are relative to each run's likeliest hypothesis. Their axes are the server's end as in SIDES, the
service box as in BOXES, and the winner: the server, then the receiver.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product

import numpy as np

from rallyflow.match.courses import RESULTS, SIDES, Course, Result, Run

MOST_RUNS = 6
"""The most runs of strokes in one tennis point: two serves, lets, and balls knocked back between them."""
LOST_SERVE = 0.02
"""The share of the tennis points with a fault whose other serve is not detected."""
CUT_AFTER_FAULT = 0.3
"""The odds that the video cuts away, or ends, between a fault and the second serve."""
SECOND_SERVE_S = 30.0
"""Seconds after a fault within which the second serve comes. Each further third of that makes it e times rarer."""
PRACTICE_SERVE = 0.3
"""The prior odds that a run of strokes is a practice serve, in a warm-up or a drill, where they come in series."""
NEGLIGIBLE = 1e-8
FAULT, LET, SERVER, RECEIVER, UNFINISHED = range(len(RESULTS))


class Lattice:
    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = runs
        weights = np.full((len(runs), 2, 2, len(RESULTS)), -np.inf)
        for index, run in enumerate(runs):
            for (side, box, result), course in run.courses.items():
                weights[index, SIDES.index(side), box, RESULTS.index(result)] = course.weight
        others = np.array([(run.stray, run.practice, run.lone_serve) for run in runs]).reshape(-1, 3).T
        best = np.maximum(weights.max(axis=(1, 2, 3), initial=-np.inf), others.max(axis=0))
        self.scale = float(best.sum())
        """The lattice's log normalising constant: the sum of the best log likelihood of each run of strokes."""
        self.results = np.exp(weights - best[:, None, None, None])
        """(runs, server's end, box, result) the relative likelihood that a run of strokes is a fault, let or rally."""
        self.stray, self.practice, self.lone_serve = np.exp(others - best)
        self.is_last_in_view = np.array([a.strokes[-1].view != b.strokes[0].view for a, b in pairwise(runs)] + [True])[
            : len(runs)
        ]
        self.points = np.stack(list(self._points()), axis=1)
        """(first run of strokes, further runs, server's end, box, winner) the likelihood of each tennis point."""

    def idle(self, fed: float, served: float = 0.0) -> np.ndarray:
        """(runs,) the likelihood that each run of strokes is no tennis point, given the prior odds of practice."""
        return self.stray + fed * self.practice + served * self.lone_serve

    def _points(self) -> Iterator[np.ndarray]:
        count, results = len(self.runs), self.results
        starts, ends = np.array([(run.start, run.end) for run in self.runs]).reshape(-1, 2).T
        haste = np.exp(-3 * np.maximum((starts[1:] - ends[:-1]) / SECOND_SERVE_S - 1, 0))[:, None, None]
        decided = results[..., [SERVER, RECEIVER]] + results[..., [UNFINISHED]] / 2
        first = (
            decided + (results[..., FAULT] + results[..., LET])[..., None] * self._cut_short[:, None, None, None] / 2
        )
        second = decided + results[..., [FAULT]] * (0, 1)
        yield first
        clean, faulted = results[..., LET], results[..., FAULT]
        for further in range(1, MOST_RUNS):
            clean, faulted = (each[: max(count - further, 0)] * haste[further - 1 :] for each in (clean, faulted))
            points = np.zeros_like(first)
            points[: len(clean)] = clean[..., None] * first[further:] + faulted[..., None] * second[further:]
            yield np.where(points.max(axis=(1, 2, 3), keepdims=True) > NEGLIGIBLE, points, 0)
            passed = results[further:, ..., LET] + self.stray[further:, None, None]
            clean, faulted = clean * passed, faulted * passed + clean * results[further:, ..., FAULT]

    @property
    def _cut_short(self) -> np.ndarray:
        return np.where(self.is_last_in_view, CUT_AFTER_FAULT, LOST_SERVE)

    def courses(self, first: int, last: int, side: int, box: int, server_wins: bool) -> list[tuple[int, Course]]:
        """The likeliest lets, fault and deciding rally of a tennis point, each with the index of its run."""
        shares = self.results[first : last + 1, SIDES.index(side), box]
        cut_short = (CUT_AFTER_FAULT if self.is_last_in_view[last] else LOST_SERVE) / 2
        best: tuple[float, Sequence[Result | None]] = (-1.0, ())
        between: tuple[Result | None, ...] = ("fault", "let", None)
        earlier = [between[:2], *[between] * (last - first - 1)]
        for before in product(*earlier[: last - first]):
            if (faults := before.count("fault")) > 1:
                continue
            share = 1.0
            for index, result in enumerate(before):
                share *= shares[index, RESULTS.index(result)] if result else self.stray[first + index]
            lasts: dict[Result, float] = {"server" if server_wins else "receiver": 1.0, "unfinished": 0.5}
            lasts |= {"fault": float(not server_wins)} if faults else {"fault": cut_short, "let": cut_short}
            for result, factor in lasts.items():
                if (total := share * factor * shares[-1, RESULTS.index(result)]) > best[0]:
                    best = total, (*before, result)
        found = enumerate(best[1], first)
        return [(index, self.runs[index].courses[side, box, result]) for index, result in found if result]
