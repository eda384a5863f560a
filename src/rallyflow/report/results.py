"""Read the workflow's own outputs back for the page."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from rallyflow.files import read_text
from rallyflow.tables import unguard

TEXT_COLUMNS = (
    *("system", "baseline", "group_by", "group", "view", "clip", "label", "call", "motion", "method", "action"),
    *("metric", "verdict", "annotated_label", "annotated_tag", "predicted_label", "predicted_tag"),
)


def read_results(path: str) -> pd.DataFrame:
    """A table in which names such as 007 and NA stay text."""
    table = pd.read_csv(path, converters=dict.fromkeys(TEXT_COLUMNS, unguard), keep_default_na=False, na_values=[""])
    return table.rename(columns=unguard)


def read_warnings(paths: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(line for path in paths for line in read_text(Path(path)).splitlines()))
