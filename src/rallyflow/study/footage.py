"""What planning must know of a clip's video before any job has run: its size, and so its pieces and its cost."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from rallyflow.errors import InputError
from rallyflow.files import read_json
from rallyflow.sheets.cells import span_of
from rallyflow.sheets.reading import is_generated
from rallyflow.sheets.rows import ClipRow
from rallyflow.study import outputs
from rallyflow.study.provenance import Snapshot


@cache
def video_facts(clip: ClipRow) -> dict[str, Any] | None:
    """What the clip's video.json holds, or will. None for a video that is yet to be made, or that cannot be read.

    The stored file is used while it is current, as opening a video takes longer than planning a small study.
    """
    if not clip.video or is_generated(clip.video):
        return None
    probe, cells = Path(outputs.PROBE.format(clip=clip.clip)), clip.model_dump(include={"start", "end", "slow_motion"})
    if Snapshot().is_made_from(probe, "video", clip.video, clip=cells) and not clip.later_chapters:
        facts = dict(read_json(probe))
        if facts["chapters"] == 1:
            return facts
    from rallyflow.video.reader import open_video

    with suppress(InputError):  # Its first job says why.
        return open_video(Path(clip.video), *span_of(cells), clip.slow_motion, clip.chapters).facts
    return None
