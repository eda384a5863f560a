"""Which files a report is made of. The workflow fills this in from the sheets, so that no leftover file gets in."""

import re
from typing import Any

from pydantic import BaseModel

FOLDERS = re.compile(r"""(?<![^\s'"(])(?:\.\.)?/(?!\s)(?:[^/:]+/)*?(?=[^/:]+\.\w+(?:[:,'")\s]|\.?$))""")
"""The folders in the path of a file outside the study, wherever a message names one."""


def without_folders(message: str) -> str:
    """A message for somebody else to read, which names each file by its name alone."""
    return FOLDERS.sub("", message)


class Part(BaseModel):
    files: dict[str, str]
    """The paths of the files that the page shows, by the role that it knows each by."""
    results: list[str] = []
    """Every file of this part, also those that the page does not show, as their jobs may have warned."""
    warnings: list[str] = []


class ClipContents(Part):
    name: str
    camera: str | None
    split: str | None
    start: float
    stated: dict[str, float | None]
    """The frame rate and size that the clip's row states."""
    synthetic: bool
    video: str | None
    """The URL of the clip's own video, if it has one and the page may lead there."""
    is_annotated: bool
    names: list[str]
    """The names that a file of annotations may call the clip by."""
    events: dict[str, str]
    """The path of each system's events file. The first system is the one drawn on the video."""
    tables: dict[str, str]
    """The path of each system's events as a table, for a spreadsheet."""
    matches: dict[str, str]
    exposure: dict[str, str] = {}
    """By system, what it could have seen of this clip's labels."""


class MotionContents(Part):
    name: str
    method: str | None
    action: str | None
    synthetic: bool


class Contents(Part):
    clips: list[ClipContents]
    motions: list[MotionContents]
    config: dict[str, Any]
    left_out: list[str] = []
    """A sentence for each row of the sheets that has no results, with its cause and cure."""
    workbook: str | None = None
    is_shared: bool = False
    """Whether the page lies in `share/`, where the clips' rallies alone are beside it, and no table is."""

    @property
    def has_evaluation(self) -> bool:
        return any(table in self.files for table in ("scores", "agreement", "ball_scores"))

    @property
    def parts(self) -> list[Part]:
        return [self, *self.clips, *self.motions]
