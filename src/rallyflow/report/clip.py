"""What the page shows of one clip."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from rallyflow.evaluation.files import read_matches
from rallyflow.evaluation.matching import Match
from rallyflow.events.event import LABEL_NAMES, Event, Events
from rallyflow.events.files import read_events
from rallyflow.files import read_json
from rallyflow.players.files import read_poses
from rallyflow.players.poses import SLOTS
from rallyflow.report.contents import ClipContents
from rallyflow.report.results import read_results


@dataclass(frozen=True)
class Mistake:
    event: Event
    text: str


@dataclass(frozen=True)
class SystemView:
    name: str
    events: Events
    exposure: str
    mistakes: list[Mistake] | None
    """None where the clip has no annotations."""

    def count(self, label: str) -> int:
        return sum(event.label == label for event in self.events.events)


@dataclass(frozen=True)
class ClipView:
    """Rallies and bounces are those of the first system, which is also the one drawn on the video."""

    source: ClipContents
    probe: dict[str, Any] | None
    """The facts of its video, if it has one."""
    end: float
    """Seconds."""
    coverage: dict[str, float]
    """The share of frames that show the ball and each player."""
    systems: list[SystemView]
    annotated: list[Event]
    rallies: list[dict[Any, Any]]
    bounces: list[dict[Any, Any]] | None
    warnings: list[str]

    def percent(self, time: float) -> float:
        """How far along the timeline a time lies."""
        return round(100 * (time - self.source.start) / (self.end - self.source.start), 3)


def view_clip(clip: ClipContents, ignore_tags: list[str]) -> ClipView:
    matches = {system: read_matches(Path(path)).matches for system, path in clip.matches.items()}
    systems = [
        SystemView(
            name,
            read_events(Path(path)),
            clip.exposure[name],
            _mistakes(matches[name], ignore_tags) if name in matches else None,
        )
        for name, path in clip.events.items()
    ]
    annotated = [match.annotated for match in next(iter(matches.values()), ()) if match.annotated]
    track = pd.read_csv(clip.files["track"], usecols=["time", "x"]) if "track" in clip.files else None
    probe = read_json(Path(clip.files["probe"])) if "probe" in clip.files else None
    events = [*annotated, *(event for system in systems for event in system.events.events)]
    return ClipView(
        source=clip,
        probe=probe,
        end=_end(clip.start, probe, track, events),
        coverage=_coverage(clip, track),
        systems=systems,
        annotated=annotated,
        rallies=_first_system(clip, "rallies") or [],
        bounces=_first_system(clip, "bounces"),
        warnings=(_overruled(clip, probe) if probe else []) + clip.warnings,
    )


def _overruled(clip: ClipContents, probe: dict[str, Any]) -> list[str]:
    return [
        f"clips.tsv gives {column} as {stated:g}, but the video's own {probe[column]:g} was used."
        for column, stated in clip.stated.items()
        if stated and not math.isclose(stated, probe[column], rel_tol=0.01)
    ]


def _mistakes(matches: tuple[Match, ...], ignore_tags: list[str]) -> list[Mistake]:
    wording = {"missed": "missed {}", "spurious": "false {}", "confused": "{} taken for a {}"}
    return [
        Mistake(match.event, text.format(*(LABEL_NAMES[e.label] for e in (match.annotated, match.predicted) if e)))
        for match in matches
        if (text := wording.get(match.verdict(ignore_tags)))
    ]


def _end(start: float, probe: dict[str, Any] | None, track: pd.DataFrame | None, events: list[Event]) -> float:
    ends = [start + 1, *(event.time + 0.1 for event in events)]
    if track is not None:
        ends.append(track["time"].max())
    if probe:
        ends.append(start + probe["frames"] / probe["fps"])
    return max(ends)


def _coverage(clip: ClipContents, track: pd.DataFrame | None) -> dict[str, float]:
    coverage = {} if track is None else {"ball": track["x"].notna().mean()}
    if "poses" in clip.files:
        shares = read_poses(Path(clip.files["poses"])).coverage
        coverage |= {f"{slot} player": share for slot, share in zip(SLOTS, shares, strict=False)}
    return coverage


def _first_system(clip: ClipContents, role: str) -> list[dict[Any, Any]] | None:
    if role not in clip.files:
        return None
    table = read_results(clip.files[role])
    return table[table["system"] == next(iter(clip.events))].to_dict("records")
