"""Rank motion methods by plausibility, and leave out those that obey physics only by moving too little."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

REFERENCE = "reference"
"""The `remark` in by_method.csv of the method whose motions are the others' ground truth."""
FROZEN_MOTIONS_PCT = 25
"""The percentage of a method's motions that must be nearly still for it to be marked "frozen" and not ranked."""
SMOOTHED_PCT = 25
"""The `smoothing_pct` over which a method is not ranked, as "smoothed". A Gaussian filter of 0.04 s gives 25."""
DAMPED_PCT = 70
"""The percentage of the ground truth's joint speed or vigour under which a method is not ranked, as "damped"."""
COVERED_PCT = 95
"""The percentage of the ground truth's duration that a method must estimate, or be unranked as "incomplete"."""
SHORT_WINDOWS = 0.9
"""The least ratio of a method's mean simulated window to the longest method's, for it to be ranked. The centre of mass
distance (CD) is low where a window begins, which would favour short clips."""
RANKED = ("cd_mm", "skate_mm_s", "drift_mm_s", "floating_mm", "sinking_mm", "jitter_mm", "sharpness_hz")
"""The metrics by which motion methods are ranked, each as a ratio to its value in real motion capture."""
OF_MARKERS = {"mpjpe_mm": 20, "bone_variation_pct": 2}
"""Typical values for marker-based joints, by metric: the ranking's baselines where real motion's row has none."""


def remarks(table: pd.DataFrame, references: pd.Series, fitted: pd.Series, is_against_references: bool) -> pd.Series:
    """For each motion method, its reasons for not being ranked, or "".

    `references` marks the ground truth's rows, and `fitted` the methods whose feet a fit to one camera has planted.
    """
    table = table.reindex(columns=[*table.columns.union(["frozen_pct", "smoothing_pct", "coverage_pct", "window_s"])])
    is_frozen = table["frozen_pct"] >= FROZEN_MOTIONS_PCT
    is_damped = table.reindex(columns=["movement_pct", "vigour_pct"]).min(axis=1) < DAMPED_PCT
    is_smoothed = table["smoothing_pct"] > SMOOTHED_PCT
    reasons = {
        REFERENCE: references,
        "frozen": is_frozen,
        "smoothed": is_smoothed & ~is_frozen,
        "damped": is_damped & is_against_references & ~is_frozen & ~is_smoothed,
        "incomplete": (table["coverage_pct"] < COVERED_PCT) & ~references,
        "short clips": table["window_s"] < SHORT_WINDOWS * table["window_s"].max(),
        "one-camera fit": fitted & ~references & bool((~fitted & ~references).any()),
    }
    return pd.DataFrame(reasons).apply(lambda holds: ", ".join(holds.index[holds]), axis=1)


def excess(table: pd.DataFrame, references: pd.Series, real: Mapping[str, float]) -> pd.Series:
    """Each motion method's ranking score: the geometric mean of its metrics' ratios to those of real motion.

    Lacking movement counts too, or the calmest method would win where there is no reference.
    A column in which it does better than real motion counts as 1, and one that a method lacks counts for none.
    """
    usual = pd.Series({name: real[name] for name in RANKED} | OF_MARKERS)
    ratios = table.reindex(columns=usual.index) / usual
    ratios["sharpness_hz"] = 1 / ratios["sharpness_hz"].clip(lower=0.01)
    ratios["movement_pct"] = 100 / table.reindex(columns=["movement_pct"])["movement_pct"].clip(lower=1)
    ratios.loc[references, "mpjpe_mm"] = 1.0 if "mpjpe_mm" in table else np.nan
    return ratios.dropna(axis=1).clip(lower=1).apply(np.log).mean(axis=1).apply(np.exp)
