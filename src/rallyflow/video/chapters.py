"""The files into which a GoPro splits one recording. Every plan asks for them, so this module imports no decoder."""

import re
from itertools import count, takewhile
from pathlib import Path

CHAPTER = re.compile(r"(?P<kind>G[HXP])(?P<chapter>\d\d)(?P<recording>\d{4})|GOPR(?P<old_first>\d{4})", re.IGNORECASE)
"""The name of one file of a split GoPro recording: GX010042 goes on in GX020042, and GOPR0042 in GP010042."""
SMALL_COPIES = (".lrv", ".lrf")
"""The suffixes of the previews that cameras write beside their videos. That of GX010042.MP4 is GL010042.LRV."""


def chapters_of(path: Path) -> list[Path]:
    """A video file, and the files beside it in which a GoPro continued the same recording."""
    if not (name := CHAPTER.fullmatch(path.stem)):
        return [path]
    kind = name["kind"] or path.stem[0] + path.stem[2]
    stems = (f"{kind}{n:02}{name['recording'] or name['old_first']}" for n in count(int(name["chapter"] or 0) + 1))
    return [path, *takewhile(Path.is_file, map(path.with_stem, stems))]


def original_of(path: Path) -> Path | None:
    """The full video of which a file is the camera's small preview (GoPro's .LRV, DJI's .LRF), if it lies beside it."""
    if path.suffix.lower() not in SMALL_COPIES:
        return None
    stems = [path.stem, *(path.stem[:1] + codec + path.stem[2:] for codec in "XHxh" if path.stem[:2].upper() == "GL")]
    videos = (path.with_name(stem + suffix) for stem in stems for suffix in (".MP4", ".mp4"))
    return next(filter(Path.is_file, videos), None)
