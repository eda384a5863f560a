"""Read the study in the working directory: its config, its sheets and the corrections that belong to its clips."""

import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.sheets.reading import read_sheets
from rallyflow.study.config import read_config
from rallyflow.study.corrections import attach_corrections
from rallyflow.study.study import Study


def load_study(overrides: Mapping[str, Any], already_read: Iterable[str | Path] = ()) -> Study:
    """Load the study in the working directory, under the command line's settings. The arguments are `read_config`'s."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RallyflowWarning)
        config, sheets = read_config(Path(), overrides, already_read), read_sheets(Path())
        attach_corrections(sheets)
    if not (sheets.places or sheets.refused):
        raise InputError(
            f"{Path('config').resolve()}: lists no clip and no motion. "
            "Add a row to clips.tsv or motions.tsv, or add files with: rallyflow add STUDY PATH..."
        )
    return Study(config, sheets, [str(warning.message) for warning in caught if warning.category is RallyflowWarning])
