"""The paper's summary tables of plausibility, from one row of scores for each motion."""

import pandas as pd

METRICS = ("mpjpe_mm", "mpjpe_g_mm", "mpjpe_2d_px", "footskate_pct", "penetration_mm", "cd_mm", "psd")
"""In the order of the paper's Table 1."""
UNNAMED = "(none)"
"""The method or action of a motion that has none."""
AVERAGE = "average"
MIN_PAIRS = 3
"""Any two points lie on a line, so fewer give no correlation."""


def scores_by_method(scores: pd.DataFrame) -> pd.DataFrame:
    """Table 1: a row for each `method`, with its number of `motions` and the mean of each metric that there is."""
    groups = _metrics(scores).groupby(_labels(scores, "method"), sort=False)
    return pd.concat([groups.size().rename("motions"), groups.mean()], axis=1).reset_index()


def psd_by_action(scores: pd.DataFrame) -> pd.DataFrame:
    """Table 2: a row for each `method`, with its mean PSD for each action and the `average` of those."""
    psd = _metrics(scores).reindex(columns=["psd"])["psd"]
    methods = _labels(scores, "method")
    actions = _labels(scores, "action").replace({name: f"{name} (action)" for name in ("method", AVERAGE)})
    table = psd.groupby([methods, actions]).mean().unstack().reindex(methods.unique())
    table[AVERAGE] = table.mean(axis=1)
    return table.rename_axis(index="method", columns=None).reset_index()


def metric_correlations(scores: pd.DataFrame) -> pd.DataFrame:
    """A row and a column for each `metric`: Spearman's rank correlation over the motions that have both.

    Ranks keep one fall, with its huge CD, from deciding every figure. NaN where a metric is constant or rare.
    """
    return _metrics(scores).corr("spearman", min_periods=MIN_PAIRS).rename_axis("metric").reset_index()


def _metrics(scores: pd.DataFrame) -> pd.DataFrame:
    present = scores[[metric for metric in METRICS if metric in scores]]
    return present.replace("", float("nan")).astype(float).dropna(axis=1, how="all")


def _labels(scores: pd.DataFrame, column: str) -> pd.Series:
    labels = scores.reindex(columns=[column])[column]
    return labels.astype("string").fillna("").replace("", UNNAMED)
