"""Move the workflow's obsolete files from `results/` to `set_aside/`."""

import os
import re
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from rallyflow.study import outputs
from rallyflow.study.job import UNFINISHED
from rallyflow.study.set_aside import SetAside, files_in
from rallyflow.study.study import one_of


def sweep(folder: Path, needed: Collection[str], spared: Collection[str], set_aside: SetAside) -> None:
    """Move the results that are not `needed` to `set_aside/`, but for those of the `spared` rows and their samples.

    A file is the workflow's if it has a record, or the path of one of the outputs. Any other is the user's.
    """
    is_spared = re.compile(rf"{re.escape(str(UNFINISHED))}/|results/({one_of(spared)})(_\d+)?/").match
    for path, has_record in list(files_in(folder)):
        if str(path) not in needed and (has_record or outputs.is_output(str(path))) and not is_spared(str(path)):
            set_aside.take(path)
    ours = {Path(output).parts[1] for output in outputs.OUTPUTS}
    for parent, _, names in os.walk(folder, topdown=False):
        if not names and ours.intersection(Path(parent).parts[1:2]):
            with suppress(OSError):
                Path(parent).rmdir()


def sweep_drafts(costly: Collection[str], set_aside: SetAside) -> None:
    """Delete the drafts that stopped jobs have left. Finished ones with a `costly` file name go to `set_aside/`."""
    for path, has_record in list(files_in(UNFINISHED)):
        if has_record and path.name in costly:
            set_aside.take(path)
    shutil.rmtree(UNFINISHED, ignore_errors=True)
