"""The flights' and the court's own Levenberg-Marquardt loops against SciPy's, on the same cost and Jacobian."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy import optimize

from benchmarks.registry import Folders, Rows, table
from benchmarks.shots.simulated import SEEDS, Case, fit_errors, shots_of
from benchmarks.timing import timed
from benchmarks.video.court import LINE_LIMIT, line_errors
from benchmarks.viewpoints import CAMERAS
from rallyflow.court import find, refine
from rallyflow.court.adjustment import SETTLED, Belief, Observations, adjust, jacobian, step_between, stepped
from rallyflow.events.flight import trajectory
from rallyflow.events.flight.least_squares import MAX_STEPS, MEDIAN_RADIUS, POINT_TAILS, Residuals, Solution, solve
from rallyflow.geometry.camera import Camera

TOLERANCE = 1e-2
"""The relative saving of cost at which SciPy stops. It is loose, which favours SciPy's time."""
ROUNDS = 3
"""The most calls of SciPy for one fit. Its cost is fixed during a call, so the variance falls between calls."""


@table(cpu_minutes=2, only_when_named=True)
def solvers(folders: Folders) -> Rows:
    """Our least squares for flights and courts, against SciPy's."""
    yield "solver", "flights: CPU-s, speed error", "courts: CPU-s, photographs right"
    yield "ours", _flights(solve), _courts(adjust, folders.data)
    yield "SciPy's", _flights(_solve_by_scipy), _courts(_adjust_by_scipy, folders.data)


class _Stopwatch:
    """A function that sums the CPU seconds of its calls."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.seconds = function, 0.0

    def __call__(self, *arguments: Any) -> Any:
        result, seconds = timed(self.function, *arguments)
        self.seconds += seconds
        return result


def _flights(solver: Callable[..., Solution]) -> str:
    with patch.object(trajectory, "solve", watch := _Stopwatch(solver)):
        fits = [fit_errors(shots_of(seed)[0], camera, Case(), seed) for seed in SEEDS for camera in CAMERAS.values()]
        errors = [shot["speed"] for shots in fits for shot in shots if shot["fitted"]]
    return f"{watch.seconds:.1f}, {np.median(errors):.1%}"


def _courts(solver: Callable[..., Belief], data: Path) -> str:
    with patch.object(find, "adjust", watch := _Stopwatch(solver)), patch.object(refine, "adjust", watch):
        errors = line_errors(data)
    return f"{watch.seconds:.1f}, {np.sum(errors <= LINE_LIMIT)}"


def _variance_of(residuals: Residuals) -> float:
    return max(1.0, np.median(residuals.squares) / MEDIAN_RADIUS**2)


def _as_squares(residuals: Residuals, variance: float) -> np.ndarray:
    """(rows, 1 + unknowns) values and slopes whose half sum of squares is the robust cost."""
    blocks = []
    for rows, tails in ((residuals.points / variance**0.5, POINT_TAILS), (residuals.priors[:, None], residuals.tails)):
        squares, weight = (rows[..., 0] ** 2).sum(axis=1) + 1e-12, tails + rows.shape[1]
        scale = np.sqrt(weight * np.log1p(squares / tails) / squares)
        bend = (weight / (tails + squares) / scale - scale) / squares
        block = scale[:, None, None] * rows
        block[..., 1:] += bend[:, None, None] * rows[..., :1] * (rows[..., :1].mT @ rows[..., 1:])
        blocks.append(block.reshape(-1, rows.shape[2]))
    return np.concatenate(blocks)


@np.errstate(all="ignore")
def _solve_by_scipy(residuals_at: Callable[[np.ndarray], Residuals], unknowns: np.ndarray) -> Solution:
    """A flight's fit by `leastsq`. Values and slopes come from one cached evaluation, so SciPy pays for it once."""
    evaluate = lru_cache(2)(lambda point: residuals_at(np.frombuffer(point)))
    rows = lru_cache(2)(lambda point, variance: _as_squares(evaluate(point), variance))

    def values(point: np.ndarray, variance: float) -> np.ndarray:
        return rows(point.tobytes(), variance)[:, 0]

    def slopes(point: np.ndarray, variance: float) -> np.ndarray:
        return rows(point.tobytes(), variance)[:, 1:]

    for _ in range(ROUNDS):
        variance = _variance_of(evaluate(unknowns.tobytes()))
        options = {"ftol": TOLERANCE, "maxfev": MAX_STEPS, "full_output": True}
        unknowns = optimize.leastsq(values, unknowns, (variance,), slopes, **options)[0]
        if _variance_of(residuals := evaluate(unknowns.tobytes())) > variance / 1.5:
            break
    return Solution(unknowns, residuals.normal_equations(_variance_of(residuals))[0], residuals)


def _adjust_by_scipy(camera: Camera, seen: Observations, prior: Belief, rounds: int) -> Belief:
    """A camera's fit by `least_squares`."""
    variances, axes = np.linalg.eigh(prior.information)
    root = (axes * np.sqrt(variances.clip(0))).T

    def values(step: np.ndarray) -> np.ndarray:
        trial = stepped(camera, step)
        return np.nan_to_num([*seen.misses(trial) / seen.sd, *root @ step_between(prior.camera, trial)], nan=1e6)

    def slopes(step: np.ndarray) -> np.ndarray:
        pixels = jacobian(stepped(camera, step), seen.points)
        return np.vstack([np.einsum("ni,nij->nj", seen.normals / seen.sd[:, None], pixels), root])

    options = {"method": "lm", "x_scale": "jac", "ftol": SETTLED, "max_nfev": rounds + 2}
    fit = optimize.least_squares(values, np.zeros(len(root)), slopes, **options)
    return Belief(stepped(camera, fit.x), fit.jac.T @ fit.jac)
