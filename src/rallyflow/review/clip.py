"""Read one clip's results for the editor: its frame times, suggested events and audio onsets."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from rallyflow.errors import InputError
from rallyflow.events.clock import Clock
from rallyflow.events.corrections import ANNOTATIONS
from rallyflow.events.event import Event
from rallyflow.events.rallies import is_marked_serve
from rallyflow.events.writing import read_written_events
from rallyflow.files import read_json
from rallyflow.players.poses import SLOT_NAMES
from rallyflow.report.frame_times import pack_clock, read_clock
from rallyflow.review.annotations import Mark
from rallyflow.sheets.rows import ClipRow
from rallyflow.shots.files import ShotRow, read_shots
from rallyflow.study import outputs
from rallyflow.study.outputs import Output
from rallyflow.study.provenance import Snapshot
from rallyflow.study.study import Study
from rallyflow.study.systems import systems_of

SHOWN_ONSETS_PER_S = 3
"""How many of the strongest audio onsets the editor shows per second. A rally has about one hit a second."""


def result_of(row: ClipRow, output: Output, **wildcards: str) -> Path | None:
    """The path of one of a clip's result files; None if it does not exist."""
    path = Path(output.format(clip=row.clip, **wildcards))
    return path if path.is_file() else None


@dataclass(frozen=True)
class Footage:
    """The frame times, picture size and length that the workflow has measured of a clip's video."""

    clock: Clock
    size: tuple[int, int]
    frames: int
    """A lower bound on the number of frames in a clip's whole video."""

    @classmethod
    def read(cls, row: ClipRow) -> Self:
        """Read the frame times and size of a clip's video from its results. A clip with none is refused."""
        if not row.video:
            raise InputError(f"{row.clip} has no video to check its events against. Name one in clips.tsv.")
        probe, timeline = result_of(row, outputs.PROBE), result_of(row, outputs.TIMELINE)
        cells = row.model_dump(include={"start", "end", "slow_motion"})
        if not (probe and timeline and Snapshot().is_made_from(probe, "video", row.video, clip=cells)):
            raise InputError(f"The video of {row.clip} has not been analysed yet. Update the results first.")
        clock, facts = read_clock(timeline), read_json(probe)
        clock = replace(clock, slow_motion=facts.get("slow_motion", 1.0))
        frames = max(clock.first_frame + len(clock.stamps), clock.frame_at(facts["duration"]))
        return cls(clock, (facts["width"], facts["height"]), frames)


@dataclass(frozen=True)
class ClipResults:
    study: Study
    row: ClipRow
    footage: Footage

    def facts(self, with_events: bool = True) -> dict[str, Any]:
        """What the editor's page needs of a clip before it shows a frame: frame times, size and detected events."""
        facts = {"clock": pack_clock(Path(outputs.TIMELINE.format(clip=self.row.clip))), "size": self.footage.size}
        if not with_events:
            return facts
        rows = read_shots(path) if (path := result_of(self.row, outputs.SHOTS)) else []
        shots = {shot.frame: shot for shot in rows if shot.source != ANNOTATIONS}
        files = {name: result_of(self.row, outputs.EVENTS, system=name) for name in systems_of(self.study, self.row)}
        systems = [
            {"name": name, "events": [_suggested(event, shots) for event in read_written_events(path).events]}
            for name, path in files.items()
            if path
        ]
        return facts | {"systems": systems, "onsets": self._onsets(), "tags": self.study.config.matching.ignore_tags}

    def light_copy(self) -> Path | None:
        """The path of the report's small copy of a clip's video, if there is one and it is up to date."""
        path, timeline = result_of(self.row, outputs.LIGHT_COPY), outputs.TIMELINE.format(clip=self.row.clip)
        sources = {"timeline": timeline, "video": str(self.row.video)}
        return path if path and all(Snapshot().is_made_from(path, *source) for source in sources.items()) else None

    def _onsets(self) -> dict[str, list[float]] | None:
        if not (path := result_of(self.row, outputs.ONSETS)):
            return None
        with np.load(path) as arrays:
            time, strength, (start, end) = arrays["time"], arrays["strength"], arrays["span"]
        strongest = np.sort(np.argsort(-strength)[: round(SHOWN_ONSETS_PER_S * (end - start))])
        if not len(strongest):
            return None
        heights = np.interp(strength[strongest], np.percentile(strength[strongest], [0, 98]), [0.1, 1])
        return {"time": time[strongest].round(3).tolist(), "strength": heights.round(2).tolist()}


def _suggested(event: Event, shots: dict[int, ShotRow]) -> dict[str, Any]:
    """A detector's hit or bounce as the editor suggests it, with the stroke and the end that its shot was given."""
    fields = {name: getattr(event, name) for name in (*Mark.model_fields, "confidence")}
    if event.label == "H":
        shot = shots.get(event.frame)
        fields["stroke"] = event.stroke or (shot.stroke if shot else "serve" if is_marked_serve(event) else None)
        if shot and shot.hit_y_m and event.player in (None, *SLOT_NAMES):
            end = "far" if shot.hit_y_m > 0 else "near"
            fields["player"] = event.player if (event.player or "").startswith(end) else end
    return {name: value for name, value in fields.items() if value is not None}
