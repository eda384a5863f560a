"""The command `rallyflow cut`: a short video of the points that a filter chooses."""

import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import chdir
from pathlib import Path
from zlib import crc32

from rallyflow.errors import InputError, quoted
from rallyflow.report.plays import Play, choose_plays
from rallyflow.review.cuts import NEEDED, StoredPlays
from rallyflow.sheets.editing import check_is_study, check_writable
from rallyflow.sheets.rows import ClipRow
from rallyflow.study.loading import load_study

CUTS = Path("cuts")
"""The study's folder in which `rallyflow cut` puts the videos that are given no name."""
LONGEST_NAME = 60
"""The most characters in the file name of a video by `rallyflow cut`: at four bytes each, file systems take it."""


def cut(study: Path, clip: str | None, wanted: Mapping[str, str], output: Path | None) -> str:
    """Update a clip's points, write a video of those that match the filters, and return a line to print.

    `wanted` has the values of tags, and under `points` and `rallies` numbers such as `3,7-9`.
    """
    check_is_study(study)
    if output and (output.exists() or output.suffix.lower() != ".mp4"):
        raise InputError(f"{output}: {'is there already' if output.exists() else 'is no .mp4'}. Give another name.")
    numbers = {kind: _ranges(kind, wanted[kind]) for kind in ("points", "rallies") if kind in wanted}
    target = output and output.absolute()
    with chdir(study):
        row = _row(clip)
        own = CUTS / _file_name(" ".join([row.clip, *(_words(*each) for each in wanted.items())]))
        check_writable(target := target or own.absolute())
        _update(row)
        stored = StoredPlays.read(row)
        tags = {key: _known(stored.plays, key, value) for key, value in wanted.items() if key not in numbers}
        if not (plays := [play for play in choose_plays(stored.plays, tags) if _is_numbered(play, numbers)]):
            raise InputError(f"No point of {row.clip} fits all of that. Leave an option out.")
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{os.getpid()}.draft")
        try:
            stored.write(plays, draft, threads=0)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    return f"{output or study / own}: {len(plays)} of {len(stored.plays)} points and rallies."


def _file_name(title: str) -> str:
    """The file name of a video with this title. A long one is shortened, and told from others by a checksum."""
    name = re.sub(r"[^\w ,&-]+", "_", title)
    if len(name) > LONGEST_NAME:
        checksum = f" {crc32(title.encode()):08x}"
        name = name[: LONGEST_NAME - len(checksum)] + checksum
    return f"{name.strip()}.mp4"


def _row(clip: str | None) -> ClipRow:
    sheets = load_study({}).sheets
    filmed = {name: row for name, row in sheets.clips.items() if row.video}
    if clip in filmed or (clip is None and len(filmed) == 1):
        return filmed[clip or next(iter(filmed))]
    choice = f"After the study's folder, name one of the clips {quoted(list(filmed))}."
    cure = choice if filmed else "This study has no clip with a video."
    raise InputError(" ".join([*[f"No clip with a video is named {clip}."] * bool(clip), cure, *sheets.refused]))


def _update(row: ClipRow) -> None:
    targets = [output.format(clip=row.clip) for output in NEEDED]
    command = [sys.executable, "-P", "-m", "rallyflow.cli", "run", ".", *targets]
    if subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
        raise InputError(f"The points of {row.clip} could not be brought up to date, so no video was made.")


def _words(key: str, value: str) -> str:
    before = {"winner": "won by", "server": "served by", "set": "set", "points": "points", "rallies": "rallies"}
    return f"{before.get(key, '')} {value}".strip()


def _known(plays: Sequence[Play], key: str, value: str) -> str:
    """The value of a point's tag that the user means by a filter, whatever its case, hyphens or plural."""
    tags = sorted({tag for play in plays for tag in play.tags.get(key, ())})
    plain = value.casefold().replace("-", " ").replace("_", " ")
    for meant in (value.casefold(), plain, plain.removesuffix("s"), plain.removesuffix("es"), f"{plain} point"):
        if tag := next((tag for tag in tags if tag.casefold() == meant), None):
            return tag
    raise InputError(f"--{key}: no point has '{value}'. This clip has {', '.join(tags) or 'none at all'}.")


def _ranges(kind: str, text: str) -> list[range]:
    parts = [re.fullmatch(r"\s*(\d{1,9})(?:-(\d{1,9}))?\s*", part) for part in text.split(",")]
    if not all(parts):
        raise InputError(f"--{kind}: '{text}' is no list of numbers. Write it like 3,7-9.")
    return [range(int(part[1]), int(part[2] or part[1]) + 1) for part in parts if part]


def _is_numbered(play: Play, numbers: Mapping[str, list[range]]) -> bool:
    own = {"points": [play.point.point] if play.point else [], "rallies": [shot.rally for shot in play.shots]}
    return not numbers or any(n in each for kind, ranges in numbers.items() for each in ranges for n in own[kind])
