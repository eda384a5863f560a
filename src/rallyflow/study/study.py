"""A study, and the plain values and files that rules take from it.

Snakemake reruns a job when a plain param changes, and goes by dates for its inputs. So a user's file enters a rule
twice: as an `ancient` input, whose date is ignored, and as a content hash among the params.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from rallyflow.ball.sidecar import is_sidecar
from rallyflow.errors import InputError
from rallyflow.study.config import Config, read_config
from rallyflow.study.fingerprint import code_fingerprint, file_digest, video_digest
from rallyflow.study.rows import SheetRow
from rallyflow.study.sheets import Sheets, is_generated, read_sheets

Wildcards = Any
"""Snakemake's wildcards: `clip`, `system` and `motion` are attributes."""


@dataclass(frozen=True)
class Study:
    """The study in the working directory."""

    config: Config
    sheets: Sheets
    scripts: Path

    @classmethod
    def load(cls, overrides: Mapping[str, Any], already_read: Iterable[str | Path], scripts: Path) -> "Study":
        study = cls(read_config(Path(), overrides, already_read), read_sheets(Path()), scripts)
        if not study.sheets.places:
            raise InputError(
                f"{Path('config').resolve()}: lists no clip and no motion. "
                "Add a row to clips.tsv or motions.tsv, or make a study with: rallyflow init STUDY FILE..."
            )
        return study

    def settings(self, section: str, only: Iterable[str] | None = None) -> dict[str, Any]:
        """One section of the config, or some of its keys, as a param."""
        return getattr(self.config, section).model_dump(mode="json", include=None if only is None else set(only))

    def fingerprint(self, script: str) -> str:
        return code_fingerprint(self.scripts / f"{script}.py")

    def weights_file(self, section: str) -> list[str]:
        """An input: the user's own weights, where the section names them."""
        return as_input(getattr(self.config, section).weights)

    def weights(self, section: str) -> str | None:
        """A param: their content hash."""
        return digest(getattr(self.config, section).weights)

    def row(self, wildcards: Wildcards) -> SheetRow:
        motion = wildcards.get("motion")
        return self.sheets.motions[motion] if motion else self.sheets.clips[wildcards.clip]

    def file(self, column: str) -> Callable[[Wildcards], list[str]]:
        """An input: the file in this column of the job's row, if there is one."""
        return lambda wildcards: as_input(self.row(wildcards).files.get(column))

    def cells(self, *columns: str) -> Callable[[Wildcards], dict[str, Any]]:
        """A param: the values in these columns of the job's row."""
        return lambda wildcards: {column: getattr(self.row(wildcards), column) for column in columns}

    def digests(self, *columns: str) -> Callable[[Wildcards], list[str | None]]:
        """A param: the content hashes of the files in these columns of the job's row."""
        return lambda wildcards: [digest(self.row(wildcards).files.get(column), column) for column in columns]


def as_input(name: str | None) -> list[str]:
    if name is None:
        return []
    return [name if is_generated(name) else ancient(str(Path(name)))]


def digest(name: str | None, column: str = "") -> str | None:
    if name is None or is_generated(name):
        return None
    path = Path(name)
    if column == "video":
        return video_digest(path)
    sidecar = path.with_suffix(".json")
    has_sidecar = column in ("track", "detections") and sidecar != path and is_sidecar(sidecar)
    return file_digest(path) + (file_digest(sidecar) if has_sidecar else "")


def one_of(names: Iterable[str]) -> str:
    """A wildcard constraint that admits exactly these names."""
    return "|".join(map(re.escape, names)) or "(?!)"
