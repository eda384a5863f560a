"""Which methods may be ranked, and their order. Standing still obeys physics, and earns nothing."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

REFERENCE = "reference"
"""The remark on a method whose motions are the others' ground truth."""
FROZEN_MOTIONS_PCT = 25
"""A method is frozen if this percentage of its motions are."""
SMOOTHED_PCT = 25
"""A method is smoothed over this `smoothing_pct`. A Gaussian of 0.04 s gives that, and one of 0.08 s nearly 50."""
DAMPED_PCT = 70
"""A method is damped if its joints' speed or its vigour is under this percentage of its reference's."""
COVERED_PCT = 95
"""A method is incomplete if it has estimates for less than this percentage of the references' time."""
SHORT_WINDOWS = 0.9
"""A method's clips are short if its windows are under this share of another's. CD is low where a window begins."""
RANKED = ("cd_mm", "skate_mm_s", "drift_mm_s", "floating_mm", "sinking_mm", "jitter_mm", "sharpness_hz")
"""The columns in which methods are held against the row of real motion."""
OF_MARKERS = {"mpjpe_mm": 20, "bone_variation_pct": 2}
"""The columns in which methods are held against marker-based joints' usual values, which real motion's row lacks."""


def remarks(table: pd.DataFrame, references: pd.Series, is_against_references: bool) -> pd.Series:
    """For each row of a table of methods, why it is not ranked; or no text. `references` says which rows are those."""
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
    }
    return pd.DataFrame(reasons).apply(lambda holds: ", ".join(holds.index[holds]), axis=1)


def excess(table: pd.DataFrame, references: pd.Series, real: Mapping[str, float]) -> pd.Series:
    """For each method, how many times worse than real motion it is: the geometric mean over the ranked columns.

    Lacking movement counts too, or the calmest method would win where there is no reference.
    A column in which it does better than real motion counts as 1, and one that a method lacks counts for none.
    """
    usual = pd.Series({name: real[name] for name in RANKED} | OF_MARKERS)
    ratios = table.reindex(columns=usual.index) / usual
    ratios["sharpness_hz"] = 1 / ratios["sharpness_hz"].clip(lower=0.01)
    ratios["movement_pct"] = 100 / table.reindex(columns=["movement_pct"])["movement_pct"].clip(lower=1)
    ratios.loc[references, "mpjpe_mm"] = 1.0 if "mpjpe_mm" in table else np.nan
    return ratios.dropna(axis=1).clip(lower=1).apply(np.log).mean(axis=1).apply(np.exp)
