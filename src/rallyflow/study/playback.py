"""What the workflow's plan must know of a clip's video for the report: whether browsers play it, and its URL."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import quote

from rallyflow.errors import InputError
from rallyflow.files import read_json
from rallyflow.sheets.reading import is_generated
from rallyflow.sheets.rows import ClipRow
from rallyflow.study.provenance import RESULTS, Snapshot

CELLS = ("slow_motion", "chapters")
"""The columns of a clip's row in clips.tsv that say how its video is read."""


@cache
def needs_light_copy(clip: ClipRow, playback: str) -> bool:
    """Whether some browsers cannot play a clip's video, so the report needs a copy. `playback` caches this."""
    if not clip.video or is_generated(clip.video):
        return False
    cells = {name: getattr(clip, name) for name in CELLS}
    if Snapshot().is_made_from(Path(playback), "video", clip.video, clip=cells):
        return not read_json(Path(playback))["plays_anywhere"]
    from rallyflow.report.playback import plays_anywhere
    from rallyflow.video.reader import open_video

    with suppress(InputError):  # Its first job says why.
        return not plays_anywhere(open_video(Path(clip.video), **cells))
    return False


def address_of(video: str) -> str:
    """The URL of a clip's video for a page in `results/`. One inside the study is relative, so the study may move."""
    path = Path(video)
    if path.is_absolute() and not path.is_relative_to(Path.cwd()):
        return path.as_uri()
    return f"./{quote(os.fsencode(os.path.relpath(path, RESULTS)))}"
