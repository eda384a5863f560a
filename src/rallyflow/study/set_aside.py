"""Move results that no longer belong out of `results/`. Nothing is ever deleted."""

import os
import re
import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from rallyflow.events.systems.registry import SYSTEMS
from rallyflow.study.outputs import OUTPUTS
from rallyflow.study.provenance import RECORDS, record_path
from rallyflow.study.study import one_of

RESULTS = Path("results")
SET_ASIDE = Path("set_aside")
RETIRED = (
    r"results/((clips|motions)/[^/]+/warnings/.+|(evaluation|spotter)/warnings)\.txt"
    r"|results/weights/(pose_landmark_full\.tflite|spotter_backbone\.pt)"
)
"""Where format 1 kept the warnings that are in the records, and the weights that lie outside `results/`."""


class SetAside:
    """One call's folder in `set_aside/`, laid out like `results/`. It is made when the first file comes."""

    def __init__(self) -> None:
        self.folder: Path | None = None
        self.results: list[Path] = []

    def take(self, results: Iterable[Path]) -> None:
        """Move each result with its record, so that it counts as made if it is moved back."""
        for result in results:
            if result.exists():
                shutil.move(result, self.place_for(result))
                self.results.append(result)
                if record_path(result).exists():
                    shutil.move(record_path(result), self.place_for(record_path(result)))
            record_path(result).unlink(missing_ok=True)

    def place_for(self, path: Path) -> Path:
        """Where this file of the study is to be kept."""
        if self.folder is None:
            stamp = time.strftime("%Y-%m-%d_%H-%M-%S")
            names = (SET_ASIDE / (f"{stamp}_{copy}" if copy > 1 else stamp) for copy in count(1))
            self.folder = next(name for name in names if not name.exists())
        target = self.folder / (path.relative_to(RESULTS) if path.is_relative_to(RESULTS) else path)
        target.parent.mkdir(parents=True, exist_ok=True)
        return target


def leftovers(folder: Path, needed: Collection[str], spared: Collection[Path]) -> list[Path]:
    """The workflow's files in a folder that are not `needed`, and lie in none of the `spared` folders.

    A file is the workflow's if it has a record, or the path of one of the outputs. Any other is the user's.
    """
    is_output = _output_pattern().fullmatch
    found = {path for path, has_record in _results_in(folder) if has_record or is_output(str(path))}
    return sorted(path for path in found if str(path) not in needed and not any(map(path.is_relative_to, spared)))


def remove_empty_folders(folder: Path) -> None:
    """Those that the workflow made: the folders of rows and of summaries."""
    ours = {Path(output).parts[1] for output in OUTPUTS}
    for parent, _, files in os.walk(folder, topdown=False):
        if not files and ours.intersection(Path(parent).parts[1:2]):
            with suppress(OSError):
                Path(parent).rmdir()


def _results_in(folder: Path) -> Iterator[tuple[Path, bool]]:
    """Each file, and each file that a record speaks of, with which of the two it is."""
    for parent, _, names in os.walk(folder):
        place = Path(parent)
        for name in names:
            yield (place.parent / name.removesuffix(".json"), True) if place.name == RECORDS else (place / name, False)


def _output_pattern() -> re.Pattern[str]:
    wildcards = {"clip": "[^/]+", "motion": "[^/]+", "piece": r"\d+", "system": f"(?:{one_of(SYSTEMS)})"}
    return re.compile("|".join([RETIRED, *(output.replace(".", r"\.").format(**wildcards) for output in OUTPUTS)]))
