"""The tables that compare methods, from one row of scores for each motion."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import bootstrap

from rallyflow.evaluation.bootstrap import DRAWS
from rallyflow.physics.verdicts import OUTSIDE, SHARES

METRICS = ("mpjpe_mm", "mpjpe_g_mm", "mpjpe_2d_px", "footskate_pct", "penetration_mm", "cd_mm", "psd")
"""In the order of the paper's Table 1."""
COMPARED = (*METRICS, "skate_pct", "balanced_pct", "plausible_pct")
"""Those that get intervals and differences."""
DIFFERENCE_COLUMNS = ("method", "baseline", "metric", "paired_by", "pairs", "difference", "low", "high")
UNNAMED = "(none)"
"""The method or action of a motion that has none."""
AVERAGE = "average"
WITHIN = "_within"
"""Ends the name of a mean that leaves out the motions outside the method."""
MIN_PAIRS = 3
"""Any two points lie on a line, so fewer give no correlation."""


def scores_by_method(scores: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Table 1: a row for each `method`, with its number of `motions` and the mean of each metric that there is.

    Then come the verdicts' shares, each mean's 95% interval, and the means without the motions outside the method.
    """
    methods, values, within = _labels(scores, "method"), _numbers(scores, COMPARED), _is_within(scores)
    groups = values.groupby(methods, sort=False)
    columns = {"motions": groups.size(), **groups.mean()}
    if "verdict" in scores:
        columns |= {name: 100 * (scores["verdict"] == each).groupby(methods).mean() for each, name in SHARES.items()}
        columns["outside_motions"] = (~within).groupby(methods).sum()
    for metric in map(str, values):
        bounds = {method: _interval(seed, group.dropna()) for method, group in groups[metric]}
        columns |= dict(pd.DataFrame(bounds, index=[f"{metric}_low", f"{metric}_high"]).T)
        if "verdict" in scores:
            columns[metric + WITHIN] = values[metric].where(within).groupby(methods).mean()
    return pd.DataFrame(columns, index=pd.Index(methods.unique(), name="method")).reset_index()


def psd_by_action(scores: pd.DataFrame) -> pd.DataFrame:
    """Table 2: a row for each `method`, with its mean PSD for each action and the `average` of those."""
    psd = _numbers(scores, METRICS).reindex(columns=["psd"])["psd"]
    methods = _labels(scores, "method")
    taken = ("method", AVERAGE, AVERAGE + WITHIN)
    actions = _labels(scores, "action").replace({name: f"{name} (action)" for name in taken})
    table = psd.groupby([methods, actions]).mean().unstack().reindex(methods.unique())
    table[AVERAGE] = table.mean(axis=1)
    if "verdict" in scores:
        table[AVERAGE + WITHIN] = (
            psd.where(_is_within(scores)).groupby([methods, actions]).mean().unstack().mean(axis=1)
        )
    return table.rename_axis(index="method", columns=None).reset_index()


def method_differences(scores: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """A row for each two methods and each metric: one's mean less the other's, with its 95% interval.

    Motions are paired by their `reference`, which is a pair for them too, or else by their `action`. Methods that
    share neither are compared unpaired. Motions outside the method are left out.
    """
    return pd.DataFrame(_differences(scores, seed), columns=DIFFERENCE_COLUMNS)


def metric_correlations(scores: pd.DataFrame) -> pd.DataFrame:
    """A row and a column for each `metric`: Spearman's rank correlation over the motions that have both.

    Ranks keep one fall, with its huge CD, from deciding every figure. NaN where a metric is constant or rare.
    """
    return _numbers(scores, METRICS).corr("spearman", min_periods=MIN_PAIRS).rename_axis("metric").reset_index()


def _differences(scores: pd.DataFrame, seed: int) -> Iterator[dict[str, Any]]:
    methods, values = _labels(scores, "method"), _numbers(scores, COMPARED)[_is_within(scores)]
    named = scores.reindex(columns=["motion", "reference", "action"]).astype("string").replace("", pd.NA)
    keys = {"reference": named["reference"].fillna(named["motion"]), "action": named["action"]}
    for (method, baseline), metric in itertools.product(itertools.combinations(methods.unique(), 2), values):
        first, second = (values[metric][methods == name].dropna() for name in (method, baseline))
        if first.empty or second.empty:
            continue
        paired = {by: (first.groupby(key).mean() - second.groupby(key).mean()).dropna() for by, key in keys.items()}
        by = next((by for by, pairs in paired.items() if len(pairs)), None)
        samples = [paired[by]] if by else [first, second]
        figures = (len(paired[by]) if by else 0, _mean_difference(*samples), *_interval(seed, *samples))
        yield dict(zip(DIFFERENCE_COLUMNS, (method, baseline, metric, by or "nothing", *figures), strict=True))


def _mean_difference(first: Any, second: Any = None, axis: int = 0) -> Any:
    return np.mean(first, axis=axis) - (0 if second is None else np.mean(second, axis=axis))


def _interval(seed: int, *samples: pd.Series) -> tuple[float, float]:
    """The 95% bootstrap interval of one sample's mean, or of the first's less the second's. NaN for a single value."""
    if min(map(len, samples)) < 2:
        return np.nan, np.nan
    options = {"n_resamples": DRAWS, "batch": 1000, "method": "percentile", "rng": np.random.default_rng(seed)}
    low, high = bootstrap([sample.to_numpy() for sample in samples], _mean_difference, **options).confidence_interval
    return float(low), float(high)


def _numbers(scores: pd.DataFrame, metrics: tuple[str, ...]) -> pd.DataFrame:
    if "verdict" in scores:
        scores = scores.assign(**{name: 100.0 * (scores["verdict"] == each) for each, name in SHARES.items()})
    present = scores[[metric for metric in metrics if metric in scores]]
    return present.replace("", float("nan")).astype(float).dropna(axis=1, how="all")


def _is_within(scores: pd.DataFrame) -> pd.Series:
    return _labels(scores, "verdict").ne(OUTSIDE).astype(bool)


def _labels(scores: pd.DataFrame, column: str) -> pd.Series:
    labels = scores.reindex(columns=[column])[column]
    return labels.astype("string").fillna("").replace("", UNNAMED)
