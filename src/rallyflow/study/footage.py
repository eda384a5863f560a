"""What planning must know of a clip's video before any job has run: its size, and so its pieces and cost."""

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
from rallyflow.video.play import Play

ALL_PLAY_S = 60.0
"""Seconds of a clip that a time estimate assumes are all play, as a short clip is cut from a match."""
MATCH_PLAY_SHARE = 0.4
"""The share of a longer clip that a time estimate assumes is play. The ball flies for 27% of an amateur match."""


@cache
def video_facts(clip: ClipRow) -> dict[str, Any] | None:
    """A clip's video facts, such as rate and size, as in its video.json. None if it is not yet made, or unreadable.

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

    with suppress(InputError):  # The video's first job reports the error.
        return open_video(Path(clip.video), *span_of(cells), clip.slow_motion, clip.chapters).facts
    return None


def share_of_play(clip: str, seconds: float) -> float:
    """The share of a clip of this many seconds that is play: as an earlier run found it, or else as in a match."""
    with suppress(OSError, KeyError, ValueError):
        return min(Play.load(Path(outputs.PLAY.format(clip=clip))).seconds / seconds, 1)
    return min(MATCH_PLAY_SHARE + (1 - MATCH_PLAY_SHARE) * ALL_PLAY_S / seconds, 1)
