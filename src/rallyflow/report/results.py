"""Read the workflow's own result files for the report. They need no validation, so these readers import quickly."""

import json
import math
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rallyflow.tables import read_written_table

RESULTS = Path("results")
"""The folder in which the report is opened. Its links are relative to this, wherever it is first written."""
TEXT_COLUMNS = frozenset(
    ("system", "baseline", "group_by", "group", "view", "clip", "label", "call", "motion", "method", "action", "metric")
) | {"remark"}
"""The columns of result tables that are never parsed as numbers, so that a name such as 007 or NaN stays text."""

Table = list[dict[str, Any]]


def read_results(path: str) -> Table:
    """The rows of a results table, with numbers as numbers and NaN for an empty one."""
    return [
        {column: cell if column in TEXT_COLUMNS else _as_number(cell) for column, cell in row.items()}
        for row in read_written_table(Path(path))
    ]


def _as_number(cell: str) -> int | float | str:
    try:
        return int(cell) if cell.removeprefix("-").isdecimal() else float(cell or math.nan)
    except ValueError:
        return cell


def read_stored_json(path: str) -> Any:
    return json.loads(Path(path).read_bytes())


def link(path: str) -> str:
    """The URL of a result file, relative to the report. A shared report has its copy at the same URL."""
    return quote(Path(path).relative_to(RESULTS).as_posix())
