"""A study, and the plain values and files that rules take from its config and sheets."""

import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from rallyflow.ball.sidecar import is_sidecar
from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.players.files import has_poses
from rallyflow.study.config import Config, read_config
from rallyflow.study.rows import ClipRow, MotionRow
from rallyflow.study.sheets import Sheets, is_generated, read_sheets

Wildcards = Any
"""Snakemake's wildcards: `clip`, `system` and `motion` are attributes."""


@dataclass(frozen=True, eq=False)
class Study:
    """The study in the working directory."""

    config: Config
    sheets: Sheets
    warnings: list[str] = field(default_factory=list)
    """Those of reading the config and the sheets."""
    failed: Mapping[str, str] = field(default_factory=dict)
    """By a row's place in its sheet, why its jobs failed earlier in this call. The summaries leave those rows out."""

    @classmethod
    def load(
        cls,
        overrides: Mapping[str, Any],
        already_read: Iterable[str | Path] = (),
        failed: Mapping[str, str] | None = None,
    ) -> "Study":
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", RallyflowWarning)
            config, sheets = read_config(Path(), overrides, already_read), read_sheets(Path())
        if not (sheets.places or sheets.refused):
            raise InputError(
                f"{Path('config').resolve()}: lists no clip and no motion. "
                "Add a row to clips.tsv or motions.tsv, or add files with: rallyflow add STUDY PATH..."
            )
        messages = [str(warning.message) for warning in caught if warning.category is RallyflowWarning]
        return cls(config, sheets, messages, failed or {})

    @cached_property
    def clips(self) -> list[ClipRow]:
        """The clips that the summaries and the report are made of."""
        return [row for row in self.sheets.clips.values() if self.sheets.places[row] not in self.failed]

    @cached_property
    def motions(self) -> list[MotionRow]:
        """The motions that the summaries and the report are made of."""
        return [row for row in self.sheets.motions.values() if self.sheets.places[row] not in self.failed]

    @property
    def left_out(self) -> list[str]:
        """A sentence for each row that has no results: its place, the cause and the cure."""
        return [*self.sheets.refused, *(f"{place}: {reason}" for place, reason in self.failed.items())]

    @cached_property
    def pose_files(self) -> dict[str, str]:
        """By clip, the file of poses that it brings: that of its `poses` cell, or a replay fixture as its track."""
        clips = self.sheets.clips.values()
        fixtures = {clip.clip: clip.track for clip in clips if clip.track and has_poses(Path(clip.track))}
        return fixtures | {clip.clip: clip.poses for clip in clips if clip.poses}

    def row(self, wildcards: Wildcards) -> ClipRow | MotionRow:
        motion = wildcards.get("motion")
        return self.sheets.motions[motion] if motion else self.sheets.clips[wildcards.clip]

    def settings(self, section: str, only: Iterable[str] | None = None) -> dict[str, Any]:
        """A param: one section of the config, or some of its keys."""
        return getattr(self.config, section).model_dump(mode="json", include=None if only is None else set(only))

    def cells(self, *columns: str) -> Callable[[Wildcards], dict[str, Any]]:
        """A param: the values in these columns of the job's row."""
        return lambda wildcards: {column: getattr(self.row(wildcards), column) for column in columns}

    def file(self, column: str) -> Callable[[Wildcards], list[str]]:
        """An input: the file in this column of the job's row, if there is one."""
        return lambda wildcards: as_input(self.row(wildcards).files.get(column))

    def sidecar(self, column: str) -> Callable[[Wildcards], list[str]]:
        """An input: the JSON file that gives the rate and size of the table in this column, if there is one."""
        return lambda wildcards: sidecar_of(self.row(wildcards).files.get(column))

    def clips_where(self, test: Callable[[ClipRow], object]) -> str:
        """A constraint on the wildcard `clip`, for one of several rules that make the same file."""
        return one_of(name for name, clip in self.sheets.clips.items() if test(clip))


def as_input(name: str | None) -> list[str]:
    """A user's file as an input. It is `ancient`, so that Snakemake does not mind a date in the future."""
    if name is None:
        return []
    return [name if is_generated(name) else ancient(str(Path(name)))]


def sidecar_of(table: str | None) -> list[str]:
    if table is None:
        return []
    sidecar = Path(table).with_suffix(".json")
    return as_input(str(sidecar)) if sidecar != Path(table) and is_sidecar(sidecar) else []


def one_of(names: Iterable[str]) -> str:
    """A wildcard constraint that admits exactly these names."""
    return "|".join(map(re.escape, names)) or "(?!)"
