"""Bootstrap confidence intervals of many columns' means at once, quick enough for thousands of motions."""

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit
from threadpoolctl import threadpool_limits

from rallyflow.evaluation.bootstrap import DRAWS

DRAWS_AT_ONCE = 500
"""The number of bootstrap resamples that are drawn at a time. Their counts take 4 kB for each motion."""
TAIL = 0.025
"""The chance that a 95% confidence interval lies wholly below the true mean, and again that it lies above."""


def mean_intervals(seed: int, first: pd.DataFrame, second: pd.DataFrame | None = None) -> pd.DataFrame:
    """The 95% confidence interval, as rows `low` and `high`, of each column's mean or of two tables' difference.

    Rows are drawn whole, and empty cells are left out. A column with fewer than two values has no interval.
    """
    generator = np.random.default_rng(seed)
    means = _drawn_means(first, generator) - (0 if second is None else _drawn_means(second, generator))
    return means.quantile([TAIL, 1 - TAIL]).set_axis(["low", "high"])


def _drawn_means(table: pd.DataFrame, generator: np.random.Generator) -> pd.DataFrame:
    """(draws, columns) the means of resampled rows, spread about the table's own mean as widely as Student's t.

    Plain resampling is too sure of a few rows: of three, its 95% interval misses the true mean one time in four.
    """
    size, sums = len(table), []
    terms = np.hstack([table.fillna(0), table.notna()])
    offsets = size * np.arange(DRAWS_AT_ONCE)[:, None]
    with threadpool_limits(1, user_api="blas"):  # Threads would round differently.
        for _ in range(DRAWS // DRAWS_AT_ONCE):
            drawn = offsets + generator.integers(size, size=(DRAWS_AT_ONCE, size))
            sums.append(np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float) @ terms)
    totals, counts = (pd.DataFrame(half, columns=table.columns) for half in np.hsplit(np.vstack(sums), 2))
    count = table.count().where(table.count() > 1)
    widening = np.sqrt(count / (count - 1)) * stdtrit(count - 1, TAIL) / ndtri(TAIL)
    return table.mean() + (totals / counts - table.mean()) * widening
