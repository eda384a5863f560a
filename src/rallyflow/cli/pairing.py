"""Pair a study's new motions by their files' names: with their ground truth (`--reference`), and their forces."""

import os
import re
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

from rallyflow.cli.row_cells import Cells
from rallyflow.errors import InputError, suggest
from rallyflow.motion.formats.mot import read_ground_forces

FORCES_ENDING = re.compile(r"[ _.-](grf|forces?)$")
"""What OpenSim's and OpenCap's users add to a trial's name, for its .mot file of ground forces."""


def name_methods(
    new: Sequence[Cells], old: Sequence[Mapping[str, Any]], origins: Sequence[tuple[Path, Path]], reference: str
) -> None:
    """Set each new motion's missing `method` to its folder's name. `origins` has each named path, and its file.

    That is the folder that was named, or else, if the reference is among none of those, the one inside it.
    """
    folders = [(named if named.is_dir() else named.parent, file) for named, file in origins]
    outer = [Path(os.path.abspath(folder)).name for folder, _ in folders]  # noqa: PTH100 (a link keeps its own name)
    inner = [
        (*file.parent.relative_to(folder).parts, name)[0] for name, (folder, file) in zip(outer, folders, strict=True)
    ]
    is_known = reference in {*outer, *(row.get("method") for row in (*old, *new))}
    for row, name in zip(new, outer if is_known else inner, strict=True):
        row["method"] = name if name == reference else row.get("method") or name


def pair_by_name(new: Sequence[Cells], old: Sequence[Mapping[str, Any]], method: str) -> list[str]:
    """Set each new motion's `reference` to the motion of `method` with the same file name. Returns the unpaired.

    Suffixes do not count. Of several such files, that with the most folders of the same names is taken.
    """
    truths: dict[tuple[str, str], set[str]] = defaultdict(set)
    within: dict[tuple[tuple[str, str], tuple[int, str]], set[str]] = defaultdict(set)
    for row in (*old, *new):
        if row.get("method") == method:
            truths[_name(row)].add(row["motion"])
            for folder in _folders(row):
                within[_name(row), folder].add(row["motion"])
    if not truths:
        methods = dict.fromkeys(filter(None, (row.get("method") for row in (*old, *new))))
        raise InputError(f"--reference is '{method}', which is no motion's method. {suggest(method, methods)}")
    unpaired = []
    for row in (row for row in new if row["method"] != method):
        namesakes, groups = truths[_name(row)], (within[_name(row), folder] for folder in _folders(row))
        # A folder that all namesakes are in tells none apart, and a model may give thousands of files one name.
        shared = Counter(truth for group in groups if len(group) < len(namesakes) for truth in group)
        most = max(shared.values(), default=0)
        nearest = {truth for truth, count in shared.items() if count == most} or namesakes
        if len(nearest) == 1:
            [row["reference"]] = nearest
        else:
            unpaired.append(row["motion"])
    return unpaired


def pair_forces(files: Sequence[Path]) -> dict[Path, Path]:
    """For each TRC file among these, the .mot file of ground forces that is named after it, if there is one.

    They are paired in the innermost folder that holds both, where it holds no second trial or forces of that name.
    """
    trials = {path: path.stem.casefold() for path in files if path.suffix.lower() == ".trc"}
    forces = {path: FORCES_ENDING.sub("", path.stem.casefold()) for path in files if path.suffix.lower() == ".mot"}
    names = set(trials.values())
    forces = {path: name for path, name in forces.items() if name in names and _holds_forces(path)}
    within: dict[tuple[Path, str], tuple[list[Path], list[Path]]] = defaultdict(lambda: ([], []))
    for side, named in enumerate((trials, forces)):
        for path, name in named.items():
            for folder in path.absolute().parents:
                within[folder, name][side].append(path)
    return {own[0]: plates[0] for own, plates in within.values() if len(own) == len(plates) == 1}


def _holds_forces(path: Path) -> bool:
    """Whether a .mot file holds ground forces. OpenSim saves joint angles under the same suffix."""
    try:
        with warnings.catch_warnings(action="ignore"):  # A run reports the file's warnings.
            read_ground_forces(path)
    except InputError:
        return False
    return True


def _name(row: Mapping[str, Any]) -> tuple[str, str]:
    """The key by which motions are paired: a row's file name without suffix or letter case, and its sample."""
    stem, sample = PurePath(row.get("path") or row.get("views") or "").stem, row.get("sample")
    return unicodedata.normalize("NFC", stem).casefold(), "" if sample is None else str(sample)


def _folders(row: Mapping[str, Any]) -> list[tuple[int, str]]:
    """The depth and the name of each folder above a motion row's file. The innermost has the depth 0."""
    return list(enumerate(reversed(PurePath(row.get("path") or "").parent.parts)))
