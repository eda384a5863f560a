"""Apply the user's corrections of hits and tennis points to the match decoder, as hard constraints."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np

from rallyflow.events.corrections import ANNOTATIONS, SAME_EVENT_S, is_remark
from rallyflow.events.event import Event, PointNote
from rallyflow.events.flight.hitters import side_named
from rallyflow.match.courses import NEVER, RESULTS, SIDES, Course, Run
from rallyflow.match.cues import SURE
from rallyflow.match.evidence import Stroke
from rallyflow.match.order import PRACTICE
from rallyflow.match.search import Candidates
from rallyflow.shots.calls import BOXES, TARGETS, Fate
from rallyflow.shots.files import ShotRow, landing_cells

STROKES = {"serve": "serve", "smash": "smash", "overhead": "smash", "volley": "volley"}
WINGS = ("forehand", "backhand")
AROUND_S = 2.0
"""Seconds before a rally's first stroke, and after its last bounce, within which a user's note is about that rally."""
UNSEEN = 1e-3
"""The likelihood of a tennis point that the user has added where no stroke was detected."""


def with_remarks(strokes: Sequence[Stroke], events: Sequence[Event]) -> list[Stroke]:
    """A clip's strokes, with the calls, stroke types and hitters that the user has annotated."""
    strokes = list(strokes)
    for event in filter(is_remark, events):
        first = bisect_left(strokes, event.time - SAME_EVENT_S, key=lambda stroke: stroke.time)
        stop = bisect_right(strokes, event.time + SAME_EVENT_S, key=lambda stroke: stroke.time)
        if first < stop:
            index = min(range(first, stop), key=lambda index: abs(strokes[index].time - event.time))
            strokes[index] = _remarked(strokes[index], event)
    return strokes


def _remarked(stroke: Stroke, event: Event) -> Stroke:
    row, side = replace(stroke.row, source=ANNOTATIONS), side_named(event) or stroke.side
    if stroke.side == -side:  # What was measured is of a flight the other way.
        row = ShotRow(frame=row.frame, time=row.time, source=ANNOTATIONS)
        stroke = replace(stroke, fate=Fate(), from_right=0.5, swing=None, lift=None, is_swapped=None)
    words = (event.stroke or "").split()
    wing = next((word for word in WINGS if word in words), None)
    named = next((name for word, name in STROKES.items() if word in words), wing)
    player = None if side_named(event) else event.player
    row = replace(row, stroke=named, wing=wing, player=player, outcome=event.outcome)
    serve = 1.0 if "serve" in (named, event.tag) else 0.0 if named else stroke.serve
    partner = (
        int((event.player or "").endswith("2")) if side_named(event) and stroke.partner is not None else stroke.partner
    )
    stroke = replace(stroke, row=row, side=side, odds=SURE, serve=serve, partner=partner)
    if not event.outcome:
        return stroke
    inside = dict.fromkeys(TARGETS, float(event.outcome != "out"))
    fate = Fate(float(event.outcome == "net"), inside, 0.0, True, stroke.fate.is_volleyed and event.outcome == "in")
    return replace(stroke, fate=fate, late=0.0)


def place_notes(
    runs: Sequence[Run], notes: Sequence[PointNote], fps: float
) -> tuple[list[Run], list[tuple[int, PointNote]]]:
    """A clip's runs of strokes, and each of the user's notes on a tennis point with the index of its run.

    A note on a point that lies in a pause gets a run of its own there, with no stroke.
    """
    runs = list(runs)
    for note in filter(is_on_a_point, notes):
        if _nearest(runs, note.time) is None:
            runs.insert(bisect_left(runs, note.time, key=lambda run: run.start), _empty_run(note.time, fps))
    return runs, [(index, note) for note in notes if (index := _nearest(runs, note.time)) is not None]


def is_on_a_point(note: PointNote) -> bool:
    """Whether a user's note is about a tennis point. One that tells only of a change of ends may lie anywhere."""
    return note.changed_ends is None or note != PointNote(note.time, changed_ends=note.changed_ends)


def _nearest(runs: Sequence[Run], time: float) -> int | None:
    after = bisect_right(runs, time, key=lambda run: run.start)
    gaps = {
        index: max(runs[index].start - time, time - runs[index].end)
        for index in (after - 1, after)
        if 0 <= index < len(runs)
    }
    return min((index for index, gap in gaps.items() if gap <= AROUND_S), key=gaps.__getitem__, default=None)


def _empty_run(time: float, fps: float) -> Run:
    row = ShotRow(frame=round(time * fps), time=time, source=ANNOTATIONS, **landing_cells(None, None))
    mark = Stroke(row=row, side=0, odds=0.0, serve=0.0, fate=Fate(), decided=time, view=(0, np.inf), follows_pause=True)
    courses = {
        (side, box, RESULTS[-1]): Course(np.log(UNSEEN), (), side, "unfinished")
        for side in SIDES
        for box in range(len(BOXES))
    }
    return Run([mark], courses, 0.0, -np.inf, -np.inf)


def constrain(candidates: Candidates, notes: Sequence[tuple[int, PointNote]]) -> None:
    """Rule out, in place, every candidate tennis point that contradicts the user's notes."""
    points, said = candidates.points, _merged(notes)
    first, further = np.indices(points.shape[:2])
    last = first + further
    for run, note in said.items():
        if note.is_point is False:
            continue
        for idle in (candidates.stray, candidates.practice, candidates.lone_serve):
            idle[run] = 0
        if note.is_point:
            points[(first <= run) & (run < last)] = 0
            points[run, 0] += UNSEEN * points[run, 0].max() + NEVER**0.5
    around = _points_around(candidates) if said else []
    for run, note in said.items():
        covers, own = (first <= run) & (run <= last), around[run]
        if note.is_point is False:
            own = own[:-1] if own[-1] in said and said[own[-1]].is_point else own  # An added point stays.
            points[(first <= own[-1]) & (own[0] <= last)] = 0
            candidates.stray[own] = 1
            continue
        if note.winner_end:
            for server, side in enumerate(SIDES):
                points[covers, server, :, int((side > 0) == (note.winner_end == "far"))] = 0
        if note.score or note.games:
            points[covers & (first != own[0])] = 0
            candidates.scores[own[0]] = note.score, note.games


def with_changes_of_ends(candidates: Candidates, runs: Sequence[Run], notes: Sequence[PointNote]) -> Candidates:
    """A match's candidate tennis points, constrained by the changes of ends that the user has stated.

    A note that is not on a point, as in a pause or on a practice rally, counts for the next point.
    """
    if not (notes := [note for note in notes if note.changed_ends is not None]):
        return candidates
    changed, around = deepcopy(candidates), _points_around(candidates)
    idle = candidates.stray + PRACTICE.fed * candidates.practice
    first, further = np.indices(changed.points.shape[:2])
    for note in notes:
        if (run := _nearest(runs, note.time)) is None:
            run = bisect_left(runs, note.time, key=lambda run: run.start)
        likely = (own for own in around[run:] if candidates.points[own[0], len(own) - 1].max() > idle[own].prod())
        if own := next(likely, None):
            run = max(run, own[0])
            changed.stray[run] = changed.practice[run] = changed.lone_serve[run] = 0
            changed.points[(first <= run) & (run <= first + further) & (first != own[0])] = 0
            changed.pauses.change[own[0]] = 1 / NEVER**0.5 if note.changed_ends else NEVER**0.5
    return changed


def _merged(notes: Sequence[tuple[int, PointNote]]) -> dict[int, PointNote]:
    """The user's notes on tennis points, merged into one for each run of strokes.

    The later of two counts, and one that removes a point is never mixed with another.
    """
    merged: dict[int, PointNote] = {}
    for run, note in (each for each in notes if is_on_a_point(each[1])):
        before = merged.get(run, note)
        stated = {key: value for key, value in vars(note).items() if value is not None}
        merged[run] = note if False in (before.is_point, note.is_point) else replace(before, **stated)
    return merged


def _points_around(candidates: Candidates) -> list[range]:
    """For each run of strokes, the runs of its tennis point, in the likeliest segmentation that ignores the score."""
    likeliest = candidates.points.max(axis=(2, 3, 4))
    likeliest[:, 0] = np.maximum(likeliest[:, 0], candidates.stray)
    weights, count = np.log(likeliest.clip(NEVER**2)), len(likeliest)
    best, lengths = np.zeros(count + weights.shape[1]), np.ones(count, int)
    for run in reversed(range(count)):
        totals = weights[run] + best[run + 1 : run + 1 + weights.shape[1]]
        lengths[run] = totals[: count - run].argmax() + 1
        best[run] = totals[lengths[run] - 1]
    around: list[range] = []
    while (run := len(around)) < count:
        around += [range(run, run + lengths[run])] * lengths[run]
    return around
