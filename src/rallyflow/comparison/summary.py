"""The tables that compare methods of estimating or generating motion, from the rows of scores.csv."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rallyflow.comparison import ranking
from rallyflow.comparison.bootstrap import mean_intervals
from rallyflow.comparison.columns import COLUMNS, ERRORS, PREFIX, PROTOCOL, REAL_MOTION
from rallyflow.comparison.values import (
    UNNAMED,
    compared_values,
    feet_of,
    has_references,
    is_reference,
    labels,
    numbers,
    real_motion,
    truths,
    verdict_shares,
)
from rallyflow.physics.verdicts import OUTSIDE

CORRELATED = ["mpjpe_mm", "mpjpe_g_mm", "mpjpe_2d_px", "footskate_pct", "penetration_mm", "cd_mm", "psd"]
"""The metrics whose correlations are tabled: those of the plausibility paper's Table 1, in its order."""
DIFFERENCE_COLUMNS = ("method", "baseline", "metric", "paired_by", "pairs", "difference", "low", "high")
AVERAGE = "average"
WITHIN = "_within"
"""The suffix of a by_method.csv column whose mean leaves out motions with the verdict "outside the method"."""
MIN_PAIRS = 3
"""The fewest motions from which two metrics' correlation is given. Any two points lie on a line."""


def scores_by_method(scores: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """by_method.csv: each method's mean of each metric, with its 95% confidence interval, and over in-scope motions.

    Where methods are named, they are ranked: the reference comes first, and a row of real motion last.
    """
    methods, values, within = labels(scores, "method"), compared_values(scores), _is_within(scores)
    groups = values.groupby(methods, sort=False)
    least, most = np.array([COLUMNS[name].span for name in values.columns]).reshape(-1, 2).T
    bounds = {method: mean_intervals(seed, group).clip(least, most, axis=1).unstack() for method, group in groups}
    parts: list[pd.DataFrame | pd.Series] = [
        groups.size().rename("motions"),
        groups.mean(),
        verdict_shares(scores).drop(columns=values.columns, errors="ignore").groupby(methods).mean(),
        (~within).groupby(methods).sum().rename("outside_motions"),
        _extent(scores),
        pd.DataFrame(bounds).T.set_axis([f"{name}_{end}" for name in values for end in ("low", "high")], axis=1),
        values.where(within, axis=0).groupby(methods).mean().add_suffix(WITHIN),
    ]
    table = pd.concat(parts, axis=1, sort=False).copy()
    if (methods != UNNAMED).any():
        table = _ranked(table, scores)
    return table.rename_axis("method").reset_index()


def psd_by_action(scores: pd.DataFrame) -> pd.DataFrame:
    """by_action.csv: each method's mean pose stability duration (PSD) for each action, and the `average` of those."""
    psd, methods = compared_values(scores).reindex(columns=["psd"])["psd"], labels(scores, "method")
    taken = ("method", AVERAGE, AVERAGE + WITHIN)
    actions = labels(scores, "action").replace({name: f"{name} (action)" for name in taken})
    table, within = (
        each.dropna().groupby([methods, actions]).mean().unstack().reindex(methods.unique())
        for each in (psd, psd[_is_within(scores)])
    )
    table = table.assign(**{AVERAGE: table.mean(axis=1), AVERAGE + WITHIN: within.mean(axis=1)})
    return table.rename_axis(index="method", columns=None).reset_index()


def method_differences(scores: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """A row for each pair of methods and each metric: the difference of their means, with its 95% confidence interval.

    Motions are paired by their `reference`, which is a pair for them too, or else by their `action` or `sequence`,
    whichever gives more pairs. Methods that share none are compared unpaired. Motions outside the method are left out.
    """
    return pd.DataFrame(_differences(scores, seed), columns=DIFFERENCE_COLUMNS)


def metric_correlations(scores: pd.DataFrame) -> pd.DataFrame:
    """The table of Spearman's rank correlations between metrics, each over the motions that have both.

    Ranks keep one fall, with its huge CD, from deciding every figure. NaN where a metric is constant or rare.
    """
    values = compared_values(scores).filter(CORRELATED)
    return values.corr("spearman", min_periods=MIN_PAIRS).rename_axis("metric").reset_index()


def _extent(scores: pd.DataFrame) -> pd.DataFrame:
    """Each method's mean simulated window in seconds, and the percentage of the ground truth's time it covers."""
    methods, truth = labels(scores, "method"), truths(scores)
    seconds = numbers(scores, ["duration_s", f"{PREFIX}window_s"]).set_axis(["duration_s", "window_s"], axis=1)
    wanted = seconds["duration_s"].set_axis(labels(scores, "motion")).reindex(truth.dropna().unique())
    covered = seconds["duration_s"].clip(upper=truth.map(wanted)).groupby([methods, truth]).max().groupby(level=0).sum()
    extent = {"window_s": seconds["window_s"].groupby(methods).mean(), "coverage_pct": 100 * covered / wanted.sum()}
    return pd.DataFrame(extent).dropna(axis=1, how="all")


def _ranked(table: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    references = is_reference(scores).groupby(labels(scores, "method")).any().reindex(table.index)
    references &= table.reindex(columns=["mpjpe_mm"])["mpjpe_mm"].isna()
    feet, is_paired = feet_of(scores), has_references(scores)
    fitted = (labels(scores, "assumed") != UNNAMED).groupby(labels(scores, "method")).any().reindex(table.index)
    remarks = ranking.remarks(table, references, fitted, is_paired)
    excess = ranking.excess(table, references, real_motion(feet))
    ranks = excess.round(2).where(remarks == "").rank(method="min")
    table = table.join(pd.DataFrame({"excess": excess, "rank": ranks, "remark": remarks}))
    table = table.loc[ranks.mask(references, 0).sort_values(kind="stable").index]

    is_published = "cd_mm" in table and f"{PREFIX}cd_mm" not in scores
    if not is_published:
        relative = ("vigour_pct", "movement_pct", "smoothing_pct") if is_paired else ()
        real = {
            name: value for name, value in real_motion(feet).items() if name in table and not name.startswith(relative)
        }
        table = pd.concat([table, pd.DataFrame([real | {"remark": ""}], index=[REAL_MOTION])])
    first = ["motions", "rank", "remark", "excess"]
    table = table[[*first, *table.columns.drop(first)]].astype({"rank": "Int64"}).copy()
    return table.assign(
        feet=feet,
        movement_against="reference" if is_paired else "real motion",
        protocol="paper" if is_published else PROTOCOL,
    )


def _differences(scores: pd.DataFrame, seed: int) -> Iterator[dict[str, Any]]:
    values, methods = compared_values(scores), labels(scores, "method")
    errors = values.columns.intersection(list(ERRORS))
    values[errors] = values[errors].mask(truths(scores) == labels(scores, "motion"), 0, axis=0)
    values = values[_is_within(scores)]
    keys = {name: labels(scores, name).replace(UNNAMED, None) for name in ("action", "sequence")}
    keys["reference"] = truths(scores)
    for method, baseline in itertools.combinations(methods.unique(), 2):
        first, second = (values[methods[values.index] == name] for name in (method, baseline))
        if first.empty or second.empty:
            continue
        paired = {
            by: (first.groupby(key).mean() - second.groupby(key).mean()).dropna(how="all") for by, key in keys.items()
        }
        by = "reference" if len(paired["reference"]) else max(paired, key=lambda name: len(paired[name]))
        if len(pairs := paired[by]):
            differences, bounds = pairs.mean(), mean_intervals(seed, pairs)
        else:
            by, differences, bounds = "nothing", first.mean() - second.mean(), mean_intervals(seed, first, second)
        for metric, difference in differences.dropna().items():
            cells = (method, baseline, metric, by, pairs[metric].count(), difference, *bounds[metric])
            yield dict(zip(DIFFERENCE_COLUMNS, cells, strict=True))


def _is_within(scores: pd.DataFrame) -> pd.Series:
    return labels(scores, "verdict") != OUTSIDE
