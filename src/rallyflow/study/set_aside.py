"""Move results that no longer belong out of `results/`, and find them again. Nothing is ever deleted."""

import json
import os
import shutil
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path

from rallyflow.study.provenance import RECORDS, RESULTS, STATE, read_record, record_path

SET_ASIDE = Path("set_aside")
INDEX = STATE / "made.json"
"""The file that lists where slow-to-make results lay when the run began, by their recipe's hash and file name."""


class SetAside:
    """One run's folder of old results in `set_aside/`, laid out like `results/`. It is made with its first file."""

    def __init__(self, name: str | None = None) -> None:
        stamp = time.strftime("%Y-%m-%d_%H-%M-%S")
        folders = (SET_ASIDE / (f"{stamp}_{copy}" if copy > 1 else stamp) for copy in count(1))
        self.folder = SET_ASIDE / name if name else next(folder for folder in folders if not folder.exists())

    def take(self, result: Path) -> None:
        """Move a result into `set_aside/` with its record. The record of a result that is gone is dropped."""
        if result.exists():
            place = self.place_for(result)
            if record_path(result).exists():
                shutil.copyfile(record_path(result), self.place_for(record_path(result)))
            shutil.move(result, place)
        record_path(result).unlink(missing_ok=True)

    def place_for(self, path: Path) -> Path:
        """The path in `set_aside/` at which this file of the study is to be kept."""
        self._mirror(path).parent.mkdir(parents=True, exist_ok=True)
        return self._mirror(path)

    def results(self) -> list[Path]:
        return sorted(path for path, has_record in files_in(self.folder) if not has_record)

    def places_of(self, key: str, name: str) -> Iterator[Path]:
        """The paths at which an old result of this name and recipe hash may lie, also if this run has moved it."""
        for place in map(Path, self._index.get(f"{key}/{name}", ())):
            yield from (place, self._mirror(place))

    def _mirror(self, path: Path) -> Path:
        return self.folder / (path.relative_to(RESULTS) if path.is_relative_to(RESULTS) else path)

    @cached_property
    def _index(self) -> dict[str, list[str]]:
        with suppress(OSError, ValueError):
            return json.loads(INDEX.read_bytes())
        return {}


def write_index(names: Collection[str]) -> None:
    """Note the recipe of each result that has one of these file names, whatever row or call it was made for."""
    index = defaultdict(list)
    for path, has_record in (*files_in(RESULTS), *files_in(SET_ASIDE)):
        if has_record and path.name in names and (record := read_record(path)):
            index[f"{record.recipe.key}/{path.name}"].append(str(path))
    INDEX.write_text(json.dumps(index))


def files_in(folder: Path) -> Iterator[tuple[Path, bool]]:
    """Each file below a folder with False, and each file that a record there speaks of with True."""
    for parent, _, names in os.walk(folder):
        place = Path(parent)
        for name in names:
            yield (place.parent / name.removesuffix(".json"), True) if place.name == RECORDS else (place / name, False)
