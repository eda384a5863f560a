"""The files into which a GoPro splits one recording. Every plan asks for them, so this module imports no decoder."""

import re
from itertools import count, takewhile
from pathlib import Path

CHAPTER = re.compile(r"(?P<kind>G[HXP])(?P<chapter>\d\d)(?P<recording>\d{4})|GOPR(?P<old_first>\d{4})", re.IGNORECASE)
"""A chapter's name: GX010042 goes on in GX020042, and from the older cameras GOPR0042 in GP010042."""


def chapters_of(path: Path) -> list[Path]:
    """A file, and the chapters beside it that go on where it ends."""
    if not (name := CHAPTER.fullmatch(path.stem)):
        return [path]
    kind = name["kind"] or path.stem[0] + path.stem[2]
    stems = (f"{kind}{n:02}{name['recording'] or name['old_first']}" for n in count(int(name["chapter"] or 0) + 1))
    return [path, *takewhile(Path.is_file, map(path.with_stem, stems))]
