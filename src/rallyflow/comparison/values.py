"""Each motion's value of each metric in the tables that compare methods, by one definition for all methods."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

import pandas as pd

from rallyflow.comparison.columns import COLUMNS, PREFIX
from rallyflow.motion.standard import ANKLES
from rallyflow.physics.verdicts import SHARES

UNNAMED = "(none)"
"""The placeholder in the tables of methods for an empty label, such as a motion's method or action."""
FROZEN_PCT = 12
"""The `movement_pct` under which a motion counts as frozen. The calmest real motion has about 20."""
MOVEMENT = ["joint_speed_m_s", "sharpness_hz", "vigour"]
"""The columns of scores.csv that measure how much a motion moves."""


@cache
def real_motion(feet: str = "toes") -> dict[str, Any]:
    """The baseline row of by_method.csv, measured on real motion capture, with sliding at "toes" or "ankles"."""
    return json.loads((files("rallyflow.comparison") / "real_motion.json").read_bytes())[feet]


def feet_of(scores: pd.DataFrame) -> str:
    """The joints at which foot sliding is compared: "toes" as well if every motion has them, or else "ankles"."""
    return "toes" if numbers(scores, ["has_toes"])["has_toes"].all() else "ankles"


def compared_values(scores: pd.DataFrame) -> pd.DataFrame:
    """The metrics that compare methods: a row for each motion of scores.csv, a column for each that any has."""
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
    """A row for each motion, of 100 or 0: whether it has each verdict, a skeleton fault and a physics fault."""
    verdicts = labels(scores, "verdict")
    shares = pd.DataFrame({name: verdicts == verdict for verdict, name in SHARES.items()})
    for about in ("physics", "skeleton"):
        shares[f"{about}_fault_pct"] = numbers(scores, [f"{about}_faults"]).iloc[:, 0] > 0
    return 100 * shares.astype(float).where(verdicts != UNNAMED, axis=0)


def has_references(scores: pd.DataFrame) -> bool:
    """Whether every method has or is a ground truth for some motion, so that its movement can be compared with that."""
    is_paired = is_reference(scores) | (labels(scores, "reference") != UNNAMED)
    return bool(is_paired.groupby(labels(scores, "method")).any().all())


def is_reference(scores: pd.DataFrame) -> pd.Series:
    """For each row of scores.csv, whether its motion is the ground truth of another."""
    return labels(scores, "motion").isin(set(labels(scores, "reference")) - {UNNAMED})


def truths(scores: pd.DataFrame) -> pd.Series:
    """For each row of scores.csv, the id of its ground-truth motion: its own if it is one; NaN if it has none."""
    references = labels(scores, "reference")
    return references.where(references != UNNAMED, labels(scores, "motion").where(is_reference(scores)))


def labels(scores: pd.DataFrame, column: str) -> pd.Series:
    return scores.reindex(columns=[column])[column].astype("string").fillna("").replace("", UNNAMED).astype(str)


def numbers(scores: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    return scores.reindex(columns=columns).astype(float)


def _movement(scores: pd.DataFrame, own: pd.DataFrame) -> pd.DataFrame:
    """Each motion's speed, vigour and smoothing, as percentages of its ground truth's or else of real motion's."""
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
