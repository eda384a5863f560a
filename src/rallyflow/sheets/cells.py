"""Turn the cells of a row of a study's sheet into arguments for the file readers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rallyflow.files import read_json

Cells = Mapping[str, Any]


def span_of(cells: Cells) -> tuple[float, float | None]:
    return cells["start"] or 0.0, cells["end"]


def frame_facts(probe: Path | None, stated: Cells) -> dict[str, Any]:
    """The fps, width and height for a file that lacks them: those of the clip's video, or else of its sheet row."""
    source = read_json(probe) if probe else stated
    return {name: source[name] for name in ("fps", "width", "height")}


def is_joint_map(skeleton: str | None) -> bool:
    return skeleton is not None and skeleton.lower().endswith((".yaml", ".yml"))


def declared_motion(cells: Cells) -> dict[str, Any]:
    declared = {name: cells[name] for name in ("skeleton", "fps", "units", "up", "start", "end")}
    if skeleton := declared["skeleton"]:
        declared["skeleton"] = Path(skeleton) if is_joint_map(skeleton) else skeleton.lower()
    if cells.get("sample") is not None:
        declared["sample"] = cells["sample"]
    return declared
