"""Banded linear least squares for a motion's joint positions, whose equations each join a few neighbouring frames.

The normal equations are banded, so they go straight to SciPy's banded Cholesky solver: 13 ms for 4 s of motion, where a
sparse matrix takes 23 ms in `scipy.sparse.linalg.spsolve` and 30 ms in `scipy.optimize.least_squares`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solveh_banded

AXES = np.eye(3)[None]
"""The unit directions X, Y and Z, in the shape that broadcasts over every point."""


class Equations(NamedTuple):
    """Linear equations in the joint positions of each run of consecutive frames, with targets and standard errors."""

    rows: tuple[np.ndarray, ...]
    """The coefficients of linear equations in joint positions: (runs, equations, joints, 3) for each frame of a run."""
    target: ArrayLike
    """The right-hand side of each least-squares equation: (runs, equations) or what broadcasts to it."""
    sigma: ArrayLike
    """The standard error of each least-squares equation, shaped like its target. Infinite for one that is off."""


def solve(equations: Sequence[Equations], frames: int, joints: int) -> np.ndarray:
    """(frames, joints, 3) the least-squares joints of these equations, in time and memory linear in the frames."""
    size, reach = 3 * joints, max(len(each.rows) for each in equations)
    blocks, right = np.zeros((frames, reach + 1, size, size)), np.zeros((frames, size))
    for each in equations:
        runs, count = frames - len(each.rows) + 1, each.rows[0].shape[-3]
        weights = np.broadcast_to(1 / np.asarray(each.sigma), (runs, count))
        weighted = [rows.reshape(-1, count, size) * weights[..., None] for rows in each.rows]
        for first, rows in enumerate(weighted):
            right[first : first + runs] += ((weights * each.target)[:, None] @ rows)[:, 0]
            for lag, later in enumerate(weighted[first:]):
                blocks[first : first + runs, lag] += later.mT @ rows
    # A frame's blocks, one under the other, are its columns of the matrix from the diagonal block down.
    columns, column = blocks.reshape(frames, -1, size), np.arange(size)[:, None]
    bands = columns[:, column + np.arange(reach * size), column].reshape(frames * size, -1)
    return solveh_banded(bands.T, right.ravel(), lower=True, overwrite_ab=True).reshape(frames, joints, 3)


def along(points: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Equation coefficients that project weighted sums of joints, (points, joints), on (..., points, axes, 3) axes."""
    rows = points[:, None, :, None] * directions[..., None, :]
    return rows.reshape(*rows.shape[:-4], -1, *rows.shape[-2:])


def step(rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """Equation coefficients for two consecutive frames: the first difference in time of what `rows` measure."""
    return -rows, rows


def bend(rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """Equation coefficients for three consecutive frames: the second difference in time of what `rows` measure."""
    return rows, -2 * rows, rows
