"""What a web page's script needs to play a clip's video: the frames' times, the video files, and the overlay data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rallyflow.report.contents import ClipContents
from rallyflow.report.excerpts import choose_excerpts
from rallyflow.report.frame_times import pack_clock
from rallyflow.report.plays import Play
from rallyflow.report.results import link
from rallyflow.video.timeline import Timeline

Source = dict[str, Any]
"""A video that a page may play, as the dict that `Player.load` of player.js takes."""


def view_footage(clip: ClipContents, probe: dict[str, Any], shared: Sequence[Play] | None) -> dict[str, Any]:
    """What a web page needs to play a clip's video. With `shared`, the video is of those points and rallies alone."""
    timeline = Path(clip.files["timeline"])
    clock, folder = pack_clock(timeline), link(str(timeline.parent))
    if shared is None:
        sources = _sources(clip, folder, clock["start"])
    else:
        excerpts = choose_excerpts(Timeline.load(timeline), shared)
        stretches = [[each.frames.start, each.frames.stop, round(each.origin, 6)] for each in excerpts]
        sources = [{"address": f"{folder}/play.mp4", "excerpts": stretches}]
    size = probe["width"], probe["height"]
    return {"clock": clock, "size": size, "drawing": link(clip.files["drawing"]), "sources": sources}


def _sources(clip: ClipContents, folder: str, start: float) -> list[Source]:
    """The video files that the report tries for a clip, in order. `rallyflow review` serves the clip's own as well."""
    sources: list[Source] = [
        {"address": f"{folder}/video", "isOwn": True, "isServed": True},
        {"address": clip.video, "isOwn": True},
    ]
    if "light_copy" in clip.files:
        sources = [{"address": link(clip.files["light_copy"]), "origin": start}]
    if "overlay" in clip.files:
        sources.append({"address": link(clip.files["overlay"]), "origin": start, "isDrawn": True})
    return sources
