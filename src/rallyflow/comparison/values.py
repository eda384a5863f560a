"""What each motion counts for in the tables: every column by one definition, for all methods."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

import pandas as pd

from rallyflow.comparison.columns import COLUMNS, PREFIX
from rallyflow.motion.standard import ANKLES
from rallyflow.physics.verdicts import SHARES

UNNAMED = "(none)"
"""The name that stands for the method or action of a motion that has none."""
FROZEN_PCT = 12
"""A motion is frozen under this `movement_pct`. The calmest real one has a fifth of the mean of real motion."""
MOVEMENT = ["joint_speed_m_s", "sharpness_hz", "vigour"]
"""The measures of how much a motion moves."""


@cache
def real_motion(feet: str = "toes") -> dict[str, Any]:
    """The row of by_method.csv that benchmarks/methods.py measured on motion capture, with these `feet_of`."""
    return json.loads((files("rallyflow.comparison") / "real_motion.json").read_bytes())[feet]


def feet_of(scores: pd.DataFrame) -> str:
    """Where sliding is measured: at the "toes" too if every motion has them, and else at the "ankles" alone."""
    return "toes" if numbers(scores, ["has_toes"])["has_toes"].all() else "ankles"


def compared_values(scores: pd.DataFrame) -> pd.DataFrame:
    """A row for each row of scores.csv, with a number for each of `COLUMNS` that any motion has."""
    prefixes = (PREFIX, "") if feet_of(scores) == "toes" else (PREFIX + ANKLES, ANKLES, PREFIX, "")
    named = {name: next((each + name for each in prefixes if each + name in scores), name) for name in COLUMNS}
    values = numbers(scores, list(named.values())).set_axis(list(named), axis=1)
    values["psd"] = values["psd_pct"]
    if named["footskate_pct"] == "footskate_pct" and (paired := labels(scores, "reference") != UNNAMED).any():
        # A motion's own foot skate takes its contacts from its reference, and a reference never skates on its own.
        values["footskate_pct"] *= paired.where(paired).mask(is_reference(scores) & ~paired, 0).astype(float)
    values.update(_movement(scores, values[MOVEMENT]))
    values.update(verdict_shares(scores))
    return values.dropna(axis=1, how="all")


def verdict_shares(scores: pd.DataFrame) -> pd.DataFrame:
    """100 or 0, for each motion: whether it has each verdict, and a fault of its skeleton or of physics."""
    verdicts = labels(scores, "verdict")
    shares = pd.DataFrame({name: verdicts == verdict for verdict, name in SHARES.items()})
    for about in ("physics", "skeleton"):
        shares[f"{about}_fault_pct"] = numbers(scores, [f"{about}_faults"]).iloc[:, 0] > 0
    return 100 * shares.astype(float).where(verdicts != UNNAMED, axis=0)


def has_references(scores: pd.DataFrame) -> bool:
    """Whether every method has a reference or is one, for some of its motions. Movement is then held against those."""
    is_paired = is_reference(scores) | (labels(scores, "reference") != UNNAMED)
    return bool(is_paired.groupby(labels(scores, "method")).any().all())


def is_reference(scores: pd.DataFrame) -> pd.Series:
    """Whether each motion is the ground truth of another."""
    return labels(scores, "motion").isin(set(labels(scores, "reference")) - {UNNAMED})


def truths(scores: pd.DataFrame) -> pd.Series:
    """The id of each motion's reference; its own if it is one, and else none."""
    references = labels(scores, "reference")
    return references.where(references != UNNAMED, labels(scores, "motion").where(is_reference(scores)))


def labels(scores: pd.DataFrame, column: str) -> pd.Series:
    return scores.reindex(columns=[column])[column].astype("string").fillna("").replace("", UNNAMED).astype(str)


def numbers(scores: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    return scores.reindex(columns=columns).astype(float)


def _movement(scores: pd.DataFrame, own: pd.DataFrame) -> pd.DataFrame:
    """How much each motion moves, against its reference or else against real motion."""
    if has_references(scores):
        usual = own.set_axis(labels(scores, "motion")).reindex(truths(scores)).set_axis(own.index)
        # A reference that is held still would make any ratio endless.
        ratios = 100 * own / usual.where(usual["sharpness_hz"] > 0, axis=0)
    else:
        ratios = 100 * own / [real_motion()[name] for name in MOVEMENT]
    movement = ratios["joint_speed_m_s"]
    return pd.DataFrame(
        {
            "vigour_pct": ratios["vigour"],
            "movement_pct": movement,
            "smoothing_pct": 100 - ratios["sharpness_hz"],
            "frozen_pct": (100.0 * (movement < FROZEN_PCT)).where(movement.notna()),
        }
    )
