"""The list of files that a report is made of. The workflow fills it in from the study, so no stale file gets in."""

import re
from typing import Any

from pydantic import BaseModel

FOLDERS = re.compile(r"""(?<![^\s'"(])(?:\.\.)?/(?!\s)(?:[^/:]+/)*?(?=[^/:]+\.\w+(?:[:,'")\s]|\.?$))""")
"""A pattern that matches the folders in the path of a file outside the study, wherever a message names one."""


def without_folders(message: str) -> str:
    """A message with the folders removed from each file's path, for a report that is shared."""
    return FOLDERS.sub("", message)


class Part(BaseModel):
    files: dict[str, str]
    """The paths of the result files that the report shows, by the name under which the page looks each up."""
    results: list[str] = []
    """Every result file of a clip, motion or study, even those that the report does not show, for their warnings."""
    warnings: list[str] = []


class ClipContents(Part):
    name: str
    camera: str | None
    split: str | None
    start: float
    stated: dict[str, float | None]
    """The frame rate and picture size that a clip's row in clips.tsv states."""
    synthetic: bool
    video: str | None
    """The URL of a clip's own video, if it has one and the report may link to it."""
    is_annotated: bool
    names: list[str]
    """The names that a file of annotations may call the clip by."""
    events: dict[str, str]
    """The path of each detector's events file for a clip. The first detector is the one drawn on the video."""
    tables: dict[str, str]
    """The path of each detector's events as a CSV table, for a spreadsheet."""
    matches: dict[str, str]
    exposure: dict[str, str] = {}
    """For each event detector, what it could have seen of a clip's annotations, as in training."""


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
    """A sentence for each clip or motion that was refused and has no results, with the cause and the cure."""
    workbook: str | None = None
    is_shared: bool = False
    """Whether a report is the one in `share/`, which has only the video of the rallies beside it, and no tables."""

    @property
    def has_evaluation(self) -> bool:
        return any(table in self.files for table in ("scores", "agreement", "ball_scores"))

    @property
    def parts(self) -> list[Part]:
        return [self, *self.clips, *self.motions]
