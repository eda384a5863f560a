"""Decode a clip's tennis match again at each correction that the user makes in the editor."""

from collections.abc import Sequence
from typing import Any

from rallyflow.errors import InputError
from rallyflow.evaluation.match_files import Extent
from rallyflow.events.clock import Clock
from rallyflow.events.event import Event, Events, PointNote
from rallyflow.match.courses import Run, weigh_run
from rallyflow.match.decoding import decode_match
from rallyflow.match.evidence import Evidence, Stroke
from rallyflow.match.points import Match
from rallyflow.report.plays import list_plays, view_match
from rallyflow.review.annotations import Annotations
from rallyflow.review.clip import result_of
from rallyflow.sheets.rows import ClipRow
from rallyflow.study import outputs
from rallyflow.tennis import Lines

SETTLED_POINTS = 100
"""The number of tennis points from which the editor keeps a match's lines and scoring system, to decode faster."""


class LiveMatch:
    """A clip's stored strokes, for decoding its match at each correction, with a cache of each rally's likelihoods."""

    def __init__(self, row: ClipRow) -> None:
        evidence, match = result_of(row, outputs.EVIDENCE), result_of(row, outputs.MATCH)
        if not (evidence and match):
            raise InputError(f"The points of {row.clip} have not been found yet. Update the results first.")
        self.evidence, self.stored = Evidence.load(evidence), Match.load(match)
        self._runs: dict[tuple[Any, ...], Run] = {}

    def view(self, annotations: Annotations, clock: Clock, row: ClipRow, lines: Lines | None) -> dict[str, Any]:
        """Decode a clip's match with the given annotations, as data for the editor's page. `lines` are the config's."""
        events = (Event(time=clock.time_of(mark.frame), **vars(mark)) for mark in annotations.events)
        notes = tuple(PointNote(**vars(note)) for note in annotations.points)
        lines, scoring, earlier = row.lines or lines, row.scoring, self._runs
        runs: dict[tuple[Any, ...], Run] = {}
        if len(self.stored.points) >= SETTLED_POINTS and self.stored.scoring != "none":
            lines, scoring = lines or (None if row.players else self.stored.lines), scoring or self.stored.scoring

        def weigh(strokes: Sequence[Stroke], lines: str) -> Run:
            key = (lines, *map(id, strokes))  # A run keeps its strokes alive, so their ids stay theirs.
            return runs.setdefault(key, earlier.get(key) or weigh_run(strokes, lines))

        annotated = Extent(start=row.start or 0, end=row.end).within(Events(clock.fps, tuple(events), (), notes))
        match = decode_match(self.evidence, annotated, players=row.players, lines=lines, scoring=scoring, weigh=weigh)
        self._runs = runs
        return view_match(match, list_plays(match)) | {"hasCourt": match.has_court, "warnings": match.warnings}
