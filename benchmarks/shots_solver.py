"""The flights' and the court's own Levenberg-Marquardt loops against SciPy's solvers, on the same cost and Jacobian."""

import time
from functools import lru_cache, partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import shots_courts
from scipy import optimize
from shots_simulated import CAMERAS, FPS, NOISE, RALLY_SHOTS, SEEDS, SIZE

from rallyflow.court import find, refine
from rallyflow.court.adjustment import SETTLED, Belief, Observations, adjust, jacobian, step_between, stepped
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.events.flight import trajectory
from rallyflow.events.flight.fitting import fit_flights
from rallyflow.events.flight.least_squares import MAX_STEPS, MEDIAN_RADIUS, POINT_TAILS, Residuals, Solution, solve
from rallyflow.geometry.camera import Camera
from rallyflow.synthetic.shots import observe, play_shots

TOLERANCE = 1e-2
"""The relative saving of cost at which SciPy stops. It is loose, which favours SciPy's time."""
ROUNDS = 3
"""The most calls of SciPy for one fit. Its cost is fixed during a call, so the variance falls between calls."""


def variance_of(residuals: Residuals) -> float:
    return max(1.0, np.median(residuals.squares) / MEDIAN_RADIUS**2)


def as_squares(residuals: Residuals, variance: float) -> np.ndarray:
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
def solve_by_scipy(method: str, residuals_at, unknowns: np.ndarray) -> Solution:
    """Values and slopes come from one evaluation, which is cached so that SciPy pays for it once."""
    evaluate = lru_cache(2)(lambda point: residuals_at(np.frombuffer(point)))
    for _ in range(ROUNDS):
        variance = variance_of(evaluate(unknowns.tobytes()))
        rows = lru_cache(2)(lambda point, variance=variance: as_squares(evaluate(point), variance))
        values, slopes = (lambda x, rows=rows, part=part: rows(x.tobytes())[:, part] for part in (0, slice(1, None)))
        if method == "leastsq":
            unknowns = optimize.leastsq(values, unknowns, Dfun=slopes, ftol=TOLERANCE, maxfev=MAX_STEPS, full_output=1)[
                0
            ]
        else:
            options = {"method": method, "ftol": TOLERANCE, "x_scale": "jac", "max_nfev": MAX_STEPS}
            unknowns = optimize.least_squares(values, unknowns, slopes, **options).x
        if variance_of(residuals := evaluate(unknowns.tobytes())) > variance / 1.5:
            break
    return Solution(unknowns, residuals.normal_equations(variance_of(residuals))[0], residuals)


def adjust_by_scipy(camera: Camera, seen: Observations, prior: Belief, rounds: int) -> Belief:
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


def courts(data: Path) -> None:
    for name, solver in {"ours": adjust, "lm": adjust_by_scipy}.items():
        seconds = []

        def timed(*arguments, solver=solver, seconds=seconds) -> Belief:
            started, belief = time.process_time(), solver(*arguments)
            seconds.append(time.process_time() - started)
            return belief

        with patch.object(find, "adjust", timed), patch.object(refine, "adjust", timed):
            shots_courts.main(data, None)
        print(f"{name}: {sum(seconds):.1f} CPU-s in {len(seconds)} fits")


def main(data: Path) -> None:
    courts(data)
    rallies = []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        shots = play_shots(rng, ["in"] * (RALLY_SHOTS - 1) + [("in", "out", "net")[seed % 3]], side=(-1) ** seed)
        for camera in CAMERAS.values():
            track, events = observe(shots, camera, FPS, NOISE, rng)
            rallies.append((shots, (events, track, CourtCameras.fixed(camera, len(track), *SIZE))))
    solvers = {"ours": solve} | {name: partial(solve_by_scipy, name) for name in ("leastsq", "lm", "trf")}
    for name, solver in solvers.items():
        with patch.object(trajectory, "solve", solver):
            started = time.process_time()
            fits = [fit_flights(*seen, None, CourtSettings()).by_frame for _, seen in rallies]
            cost = 1000 * (time.process_time() - started) / (RALLY_SHOTS * len(rallies))
        errors = [
            abs(flight.speed / shot.speed - 1)
            for (shots, _), flights in zip(rallies, fits, strict=True)
            for shot in shots
            if (flight := flights.get(round(shot.time * FPS)))
        ]
        print(f"{name}: {cost:.1f} CPU-ms a shot, {len(errors)} flights, median speed error {np.median(errors):.2%}")
