"""Read one clip's results for the report: its events, mistakes, bounces and match."""

import math
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from rallyflow.evaluation.files import read_matches
from rallyflow.evaluation.matching import Match
from rallyflow.events.corrections import ANNOTATIONS, choose_events
from rallyflow.events.event import LABEL_NAMES, Event, Events, Spans
from rallyflow.events.formats import parse_events
from rallyflow.events.writing import read_written_events
from rallyflow.match.points import Match as Played
from rallyflow.players.poses import SLOTS
from rallyflow.report.contents import ClipContents
from rallyflow.report.footage import view_footage
from rallyflow.report.match import MatchView
from rallyflow.report.results import Table, link, read_results, read_stored_json
from rallyflow.shots.files import read_positions, read_shots
from rallyflow.tables import read_written_table

MIN_LENGTH_S = 1.0
"""The least length in seconds of a clip's timeline in the report, so that one with no event still has a width."""
AFTER_LAST_EVENT_S = 0.1
"""Seconds by which a clip's timeline in the report runs on after the last event, to keep that off its edge."""
STATED_TOLERANCE = 0.01
"""The relative difference between clips.tsv's frame rate or size and the video's that gives no warning: 30 is 29.97."""
STARTED_FROM = "they were started from its events"
LISTED_FIELDS = ("frame", "label", "player", "stroke", "tag", "confidence", "x", "y")
MISTAKE_WORDING = {"missed": "missed {}", "spurious": "false {}", "confused": "{} taken for a {}"}


@dataclass(frozen=True)
class Mistake:
    event: Event
    text: str


@dataclass(frozen=True)
class SystemView:
    """One event detector's hits and bounces on a clip, as the report shows them."""

    name: str
    events: tuple[Event, ...]
    exposure: str
    """In words, what an event detector could have seen of a clip's annotations, as in training."""
    mistakes: list[Mistake] | None
    """An event detector's mistakes on a clip; None where the clip has no annotations."""

    def count(self, label: str) -> int:
        return sum(event.label == label for event in self.events)


@dataclass(frozen=True)
class ClipView:
    """What the report shows of one clip.

    Its events are the corrected ones if it has annotations, or else the first detector's.
    """

    source: ClipContents
    probe: dict[str, Any] | None
    """The frame rate, size and length of the clip's video, if it has one."""
    footage: dict[str, Any] | None
    """What the report's script needs to play a clip's video and to draw over it."""
    end: float
    """The end of a clip's timeline in the report, in seconds."""
    coverage: dict[str, float]
    """The shares of a clip's frames in which the ball, each player and the court were found."""
    systems: list[SystemView]
    annotated: Events
    """A clip's annotated hits and bounces that were scored, with their reviewed spans. Their frame rate is not used."""
    account: str
    """In words, whose bounces the report's map of the court shows: a detector's, or the corrected ones."""
    bounces: Table
    match: MatchView
    warnings: list[str]

    @property
    def reviewed_share(self) -> float:
        """The share of the clip's time that its annotations cover, for a clip that has some."""
        start, spans = self.source.start, self.annotated.spans
        within = (min(last, self.end) - max(first, start) for first, last in spans or ())
        return 1.0 if spans is None else min(sum(max(seconds, 0) for seconds in within) / (self.end - start), 1)

    @property
    def is_compared(self) -> bool:
        """Whether any of a clip's hits and bounces were reviewed, so that detectors can be scored against them."""
        return self.source.is_annotated and self.annotated.spans != ()

    @cached_property
    def lanes(self) -> list[tuple[str, list[dict[str, Any]]]]:
        """The name and the events of each row of a clip's timeline. The first row has those that the shots come from.

        Other detectors' events are there only where annotations tell which are right.
        """
        systems = self.systems if self.is_compared else self.systems[:1]
        lanes = [(system.name, list(map(_listed, system.events))) for system in systems]
        if self.is_compared and self.systems:
            play = choose_events("", replace(self.annotated, events=self.systems[0].events), self.annotated)
            events = [_listed(event) | {"isPending": not play.source_of(event)} for event in play.events.events]
            lanes.insert(0, (ANNOTATIONS if self.annotated.spans is None else "as corrected", events))
        return lanes

    @property
    def for_script(self) -> dict[str, Any]:
        """A clip's data for clip_card.js, which builds the video player, the timeline and the list of events."""
        lanes = [{"name": name, "events": events} for name, events in self.lanes]
        return {
            "start": self.source.start,
            "end": self.end,
            "lanes": lanes,
            "spans": self.annotated.spans,
            "footage": self.footage,
            "name": self.source.name,
            "folder": link(str(Path(self.source.files["match"]).parent)),
            "match": self.match.for_script,
        }


def view_clip(clip: ClipContents, annotations: Path | None, ignore_tags: list[str], is_shared: bool) -> ClipView:
    """Read a clip's result files into what the report shows of it."""
    matches = {system: read_matches(Path(path)) for system, path in clip.matches.items()}
    mistakes = {system: _mistakes(own.matches, ignore_tags) for system, own in matches.items()}
    exposure = clip.exposure | {name: STARTED_FROM for name, own in matches.items() if own.started_from == name}
    systems = [
        SystemView(name, read_written_events(Path(path)).events, exposure[name], mistakes.get(name))
        for name, path in clip.events.items()
    ]
    first = next(iter(matches.values())).matches if matches else ()
    annotated = [match.annotated for match in first if match.annotated]
    events = [*annotated, *(event for system in systems for event in system.events)]
    ends = [clip.start + MIN_LENGTH_S, *(event.time + AFTER_LAST_EVENT_S for event in events)]
    coverage = {}
    if "track" in clip.files:
        coverage["ball"], track_end = _measure_track(clip.files["track"])
        ends.append(track_end)
    if "poses" in clip.files:
        coverage |= _player_coverage(clip.files["poses"])
    if "court" in clip.files:
        coverage["court"] = _court_coverage(clip.files["court"])
    shots = read_shots(Path(clip.files["shots"]))
    positions = read_positions(Path(clip.files["positions"])) if "positions" in clip.files else []
    match = MatchView(Played.load(Path(clip.files["match"]), tuple(shots)), positions)
    probe = read_stored_json(clip.files["probe"]) if "probe" in clip.files else None
    if probe:
        ends.append(clip.start + probe["frames"] / probe["fps"])
    return ClipView(
        source=clip,
        probe=probe,
        footage=probe and view_footage(clip, probe, match.plays if is_shared else None),
        end=max(ends),
        coverage=coverage,
        systems=systems,
        annotated=Events(1.0, tuple(annotated), _read_spans(annotations, clip.names)),
        account="as corrected" if clip.is_annotated else f"by {_shown_system(clip)}",
        bounces=_shown_rows(clip, "bounces"),
        match=match,
        warnings=(_overruled(clip, probe) if probe else []) + clip.warnings,
    )


def _read_spans(annotations: Path | None, names: list[str]) -> Spans | None:
    with warnings.catch_warnings(action="ignore"):  # The jobs that use the events have said it.
        return parse_events(annotations, names).spans if annotations else None


def _overruled(clip: ClipContents, probe: dict[str, Any]) -> list[str]:
    return [
        f"clips.tsv gives {column} as {stated:g}, but the video's own {probe[column]:g} was used."
        for column, stated in clip.stated.items()
        if stated and not math.isclose(stated, probe[column], rel_tol=STATED_TOLERANCE)
    ]


def _mistakes(matches: tuple[Match, ...], ignore_tags: list[str]) -> list[Mistake]:
    mistakes = []
    for match in matches:
        if wording := MISTAKE_WORDING.get(match.verdict(ignore_tags)):
            names = [LABEL_NAMES[event.label] for event in (match.annotated, match.predicted) if event]
            mistakes.append(Mistake(match.event, wording.format(*names)))
    return mistakes


def _measure_track(path: str) -> tuple[float, float]:
    """The share of a ball track's frames that have a position, and the track's last time in seconds."""
    has_ball = []
    last_time = "0"
    for row in read_written_table(Path(path)):
        has_ball.append(row["x"] != "")
        last_time = row["time"]
    return sum(has_ball) / max(len(has_ball), 1), float(last_time)


def _court_coverage(path: str) -> float:
    """The share of a clip's frames in which the court was found. A corner behind the camera has no pixel."""
    is_seen = [any(cell for column, cell in row.items() if column != "frame") for row in read_written_table(Path(path))]
    return sum(is_seen) / max(len(is_seen), 1)


def _player_coverage(path: str) -> dict[str, float]:
    """The share of a clip's frames in which each player has a pose. Only the bounding boxes are read, for speed."""
    with np.load(path) as arrays:
        is_posed = np.isfinite(arrays["boxes"]).all(axis=2)
    shares = is_posed.sum(axis=0) / max(len(is_posed), 1)
    return {f"{slot} player": share for slot, share in zip(SLOTS, shares, strict=False)}


def _shown_system(clip: ClipContents) -> str | None:
    return ANNOTATIONS if clip.is_annotated else next(iter(clip.events), None)


def _shown_rows(clip: ClipContents, role: str) -> Table:
    rows = read_results(clip.files[role]) if role in clip.files else []
    return [row for row in rows if row["system"] == _shown_system(clip)]


def _listed(event: Event) -> dict[str, Any]:
    details = {name: value for name in LISTED_FIELDS if (value := getattr(event, name)) is not None}
    return {"time": round(event.time, 6), **details}
