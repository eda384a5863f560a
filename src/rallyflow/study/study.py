"""A study, and the plain values and files that rules take from its config and sheets."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from rallyflow.ball.sidecar import is_sidecar
from rallyflow.motion.settings import model_files
from rallyflow.players.files import has_poses
from rallyflow.sheets.reading import Sheets
from rallyflow.sheets.rows import ClipRow, MotionRow
from rallyflow.study.config import Config


class Wildcards(dict[str, str]):
    """A task's Snakemake wildcards: the `clip`, `piece`, `motion` and `system`, as far as its outputs have them."""


@dataclass(frozen=True, eq=False)
class Study:
    """The study in the working directory: its config and its sheets."""

    config: Config
    sheets: Sheets
    warnings: list[str]
    """The warnings from reading the config and the sheets."""

    @property
    def clips(self) -> Collection[ClipRow]:
        return self.sheets.clips.values()

    @property
    def motions(self) -> Collection[MotionRow]:
        return self.sheets.motions.values()

    @cached_property
    def pose_files(self) -> dict[str, str]:
        """By clip, the user's file of poses: that of its `poses` cell, or its track if that is a replay fixture."""
        fixtures = {clip.clip: clip.track for clip in self.clips if clip.track and has_poses(Path(clip.track))}
        return fixtures | {clip.clip: clip.poses for clip in self.clips if clip.poses}

    @cached_property
    def smpl_files(self) -> list[str]:
        """The paths of the files of the user's SMPL body model."""
        return [str(file) for file in model_files(Path(model))] if (model := self.config.smpl.model) else []

    def row(self, wildcards: Wildcards) -> ClipRow | MotionRow:
        motion = wildcards.get("motion")
        return self.sheets.motions[motion] if motion else self.sheets.clips[wildcards["clip"]]

    def settings(self, section: str, only: Iterable[str] | None = None) -> dict[str, Any]:
        """A rule's param: one section of the study's config, or some of its keys."""
        return getattr(self.config, section).model_dump(mode="json", include=None if only is None else set(only))

    def cells(self, *columns: str) -> Callable[[Wildcards], dict[str, Any]]:
        """A rule's param function that gives the values in these columns of the job's sheet row."""
        return lambda wildcards: {column: getattr(self.row(wildcards), column) for column in columns}

    def file(self, column: str) -> Callable[[Wildcards], list[str]]:
        """A rule's input function that gives the file in this column of the job's sheet row, if there is one."""
        return lambda wildcards: as_input(self.row(wildcards).files.get(column))

    def clips_where(self, test: Callable[[ClipRow], object]) -> str:
        """A wildcard constraint that admits the clips which pass a test, for rules that make the same file."""
        return one_of(clip.clip for clip in self.clips if test(clip))


def as_input(name: str | None) -> list[str]:
    return [name] if name else []


def sidecar_of(table: str | None) -> list[str]:
    """The JSON file that gives the rate and size of a table of ball positions, if there is one."""
    sidecar = Path(table).with_suffix(".json") if table else None
    return [str(sidecar)] if sidecar and sidecar != Path(str(table)) and is_sidecar(sidecar) else []


def one_of(names: Iterable[str]) -> str:
    """A wildcard constraint that admits exactly these names."""
    return "|".join(map(re.escape, names)) or "(?!)"
