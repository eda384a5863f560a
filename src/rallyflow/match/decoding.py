"""Decode a tennis match from its strokes and the user's corrections. It reads no file, and is fast enough to edit."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from rallyflow.errors import quoted
from rallyflow.events.corrections import ANNOTATIONS
from rallyflow.events.event import Events, PointNote
from rallyflow.match.corrections import constrain, is_on_a_point, place_notes, with_changes_of_ends, with_remarks
from rallyflow.match.courses import NEVER, Course, Run, split_runs, weigh_run
from rallyflow.match.drills import practised_serves, without_points
from rallyflow.match.evidence import INFERRED, Evidence, Stroke
from rallyflow.match.lattice import Lattice
from rallyflow.match.order import orders
from rallyflow.match.pauses import is_mirrored, weigh_pauses
from rallyflow.match.people import swaps_by_looks, with_people
from rallyflow.match.points import ENDS, Ending, Match, Point, team_name
from rallyflow.match.rallies import Rally, practised, shot_rows, unordered
from rallyflow.match.score import Scoring, first_scores
from rallyflow.match.search import Candidates, Choice, Search
from rallyflow.match.teams import Teams
from rallyflow.tennis import Lines

LINES_ODDS: dict[Lines, float] = {"singles": 1.0, "doubles": 0.05}
"""The prior odds of singles and of doubles, for a clip in which no players are detected."""
TOSS_UP = 0.65
"""The confidence below which an unscored tennis point whose last ball was lost from view is given no winner."""
FEWEST_POINTS = 3
"""The fewest tennis points that make a clip a match. With fewer, the rest of it is practice, and no warm-up."""
STATED_SCORING = 1e3
"""The factor on the odds that a clip is a match, where the user has stated its scoring system."""
NO_COURT = (
    "With no court there are rallies, but no points, calls or speeds. "
    "Give the court's corners under court in clips.tsv, or set them in the editor."
)
NO_FLIGHT = (
    "No hit has a flight that fits the court, so there are rallies, but no points or speeds. "
    "Check the court's corners, and that the video plays at the speed of life."
)


def decode_match(
    evidence: Evidence,
    annotated: Events | None = None,
    *,
    players: Teams | None = None,
    lines: Lines | None = None,
    scoring: Scoring | None = None,
    weigh: Callable[[Sequence[Stroke], Lines], Run] = weigh_run,
) -> Match:
    """The likeliest points, shots and score of a tennis clip, given the user's corrections of its hits and points.

    `players`, `lines` and `scoring` are the columns of clips.tsv. Without `lines` and `scoring` each is tried, so an
    editor saves most of the time by passing those of the match that it shows, and a `weigh` that remembers the runs
    that it has seen.
    """
    annotated = annotated or Events(evidence.fps, ())
    lines = lines or (evidence.lines if players is None else "doubles" if len(players[0]) > 1 else "singles")
    strokes = with_remarks(evidence.strokes, annotated.events)
    if not evidence.has_court or (strokes and not any(stroke.row.speed_kmh for stroke in strokes)):
        loose = list(unordered([stroke for stroke in strokes if stroke.row.source != INFERRED]))
        warnings = (NO_FLIGHT if evidence.has_court else NO_COURT,) * bool(loose)
        match = Match(has_court=evidence.has_court, lines=lines or "singles", warnings=warnings)
        return _with_shots(with_people(match, loose, swaps_by_looks(loose, annotated.points), players), loose)
    tried = [lines] if lines else list(LINES_ODDS)
    weighed = {each: [weigh(run, each) for run in split_runs(strokes)] for each in tried}
    readings = (
        reading for each in tried for reading in _readings(weighed[each], annotated.points, evidence.fps, each, scoring)
    )
    return _match(_likeliest(readings, scoring), annotated.points, players, scoring)


def _match(reading: "_Reading", said: Sequence[PointNote], players: Teams | None, scoring: Scoring | None) -> Match:
    """The points, shots and players of a clip under one hypothesis of its play, with the user's notes and names."""
    lattice, search, runs = reading.lattice, reading.search, reading.lattice.runs
    choices = [choice._replace(box=choice.box ^ reading.is_mirrored) for choice in search.choices]
    played = [lattice.courses(*choice[:5]) for choice in choices]
    if not search.is_scored:
        played = [_without_guess(runs, courses, choice) for choice, courses in zip(choices, played, strict=True)]
    rallies = dict(_rallies(runs, choices, played))
    rallies = dict(sorted((rallies | dict(_between_points(reading, rallies))).items()))
    deciding = enumerate((courses[-1] for courses in played), 1)
    added = {run: Rally(runs[run].strokes, number) for number, (run, course) in deciding if not course.strokes}
    plays = dict(sorted((rallies | added).items()))  # Ends may be changed before a point that has no stroke.
    if search.is_scored:
        by_run = {run: choice.is_swapped for choice, courses in zip(choices, played, strict=True) for run, _ in courses}
        swaps = list(accumulate(plays, lambda swap, run: by_run.get(run, swap), initial=False))[1:]
    else:
        swaps = swaps_by_looks(list(plays.values()), said)
    match = Match(
        scoring=search.order.scoring, lines=reading.lines, warnings=tuple(_warnings(reading, rallies, scoring))
    )
    match = _with_shots(with_people(match, list(plays.values()), swaps, players), list(rallies.values()))
    return replace(match, points=tuple(_points(match, runs, choices, played, reading.notes)))


class _Reading(NamedTuple):
    """One hypothesis of a clip's play: singles or doubles, and a scoring system, highlights or practice."""

    likelihood: float
    lines: Lines
    lattice: Lattice
    notes: list[tuple[int, PointNote]]
    """The user's notes on tennis points, each with the index of its run of strokes."""
    search: Search
    is_mirrored: bool
    serves: dict[int, Stroke]
    """The serves of serving practice, each by the index of its run of strokes. A match lists none."""


def _readings(
    runs: Sequence[Run], said: Sequence[PointNote], fps: float, lines: Lines, scoring: Scoring | None
) -> Iterator[_Reading]:
    runs, notes = place_notes(runs, said, fps)
    mirror = is_mirrored(lattice := Lattice(runs))
    arrays = lattice.points[..., :: -1 if mirror else 1, :], lattice.stray, lattice.practice, lattice.lone_serve
    points, stray, practice, lone_serve = map(np.array, arrays)
    candidates = Candidates(points, stray, practice, lone_serve, weigh_pauses(lattice))
    constrain(candidates, notes)
    noted = {run for run, note in notes if is_on_a_point(note)}
    serves = {run: serve for run, serve in practised_serves(lattice).items() if run not in noted}
    unscored, in_match = without_points(candidates, serves), with_changes_of_ends(candidates, runs, said)
    in_match = replace(in_match, practice=np.where([run.is_called for run in runs], 0, in_match.practice))
    for order, odds in orders(scoring, bool(candidates.scores)):
        search = Search(unscored if order.scoring == "none" else in_match, order)
        unmet = len(search.unmet if search.is_scored else candidates.scores)
        likelihood = search.likelihood + lattice.scale + np.log(odds * LINES_ODDS[lines]) + unmet * np.log(NEVER)
        yield _Reading(likelihood, lines, lattice, notes, search, mirror, {} if search.is_scored else serves)


def _likeliest(readings: Iterable[_Reading], scoring: Scoring | None) -> _Reading:
    """The likeliest hypothesis of a clip's play: a match, or points and rallies with no score.

    A stated score or scoring system makes a match of points that seem none, unless that loses some of them.
    """
    best: dict[bool, _Reading] = {}
    for reading in readings:
        known = best.get(reading.search.is_scored, reading)
        best[reading.search.is_scored] = max(known, reading, key=lambda each: each.likelihood)
    unscored, scored = best[False], best.get(True, best[False])
    lead, stated = scored.likelihood - unscored.likelihood, len(scored.search.masks)
    if lead + np.log(STATED_SCORING) * bool(scoring) <= 0:
        return unscored
    found = len(scored.search.choices)
    if lead + stated * np.log(NEVER) > 0 and (stated or found >= FEWEST_POINTS):
        return scored
    return scored if (stated or scoring) and found >= max(len(unscored.search.choices), 1) else unscored


def _without_guess(runs: Sequence[Run], courses: list[tuple[int, Course]], choice: Choice) -> list[tuple[int, Course]]:
    """The rallies of a tennis point, with the last one unfinished if its ball was lost and its winner is a guess."""
    run, course = courses[-1]
    is_guess = (
        choice.confidence < TOSS_UP and course.strokes and not runs[run].strokes[course.strokes[-1]].fate.is_known
    )
    return [*courses[:-1], (run, course._replace(ending="unfinished"))] if is_guess else courses


def _rallies(
    runs: Sequence[Run], choices: Sequence[Choice], played: Sequence[list[tuple[int, Course]]]
) -> Iterator[tuple[int, Rally]]:
    """Each rally of the decoded tennis points, with the index of its run of strokes."""
    for number, (choice, courses) in enumerate(zip(choices, played, strict=True), 1):
        role = "first serve"
        for run, course in courses:
            if course.strokes:
                yield run, Rally.of(runs[run], course, number, role, choice.box)
            role = "second serve" if course.is_fault else role


def _between_points(reading: _Reading, in_points: Collection[int]) -> Iterator[tuple[int, Rally]]:
    """The rallies that are part of no tennis point, each with the index of its run of strokes.

    In a match, those are the ones with a call of the user's. Elsewhere they are practice, and what the user marked.
    """
    lattice, search = reading.lattice, reading.search
    removed = {run for run, note in reading.notes if note.is_point is False}
    spanned = {run for choice in search.choices for run in range(choice.first, choice.last + 1)}
    for index, run in enumerate(lattice.runs):
        if index in in_points or index in removed:
            continue
        is_marked = any(stroke.row.source == ANNOTATIONS for stroke in run.strokes)
        is_fed = not search.is_scored and (
            is_marked or search.order.fed * lattice.practice[index] > lattice.stray[index]
        )
        if index in reading.serves:
            yield index, Rally([reading.serves[index]])
        elif (run.is_called or (is_fed and index not in spanned)) and (rally := practised(run)).strokes:
            yield index, rally


def _with_shots(match: Match, rallies: Sequence[Rally]) -> Match:
    return replace(match, shots=tuple(shot_rows(rallies, match)))


def _points(
    match: Match,
    runs: Sequence[Run],
    choices: Sequence[Choice],
    played: Sequence[list[tuple[int, Course]]],
    notes: Sequence[tuple[int, PointNote]],
) -> Iterator[Point]:
    is_scored = match.scoring != "none"
    noted = [[note for run, note in notes if choice.first <= run <= choice.last] for choice in choices]
    for number, (choice, courses, said, set_) in enumerate(
        zip(choices, played, noted, _sets(choices, noted), strict=True), 1
    ):
        strokes = [runs[run].strokes[index] for run, course in courses for index in course.strokes]
        strokes += () if courses[-1][1].strokes else runs[choice.last].strokes
        first, last, is_served, course = strokes[0], strokes[-1], courses[0][1].is_served, courses[-1][1]
        faults = sum(course.is_fault for _, course in courses[:-1])
        is_stated = any(note.winner_end for note in said)
        is_told = is_stated or (is_scored and number < len(choices))
        ending = _ending(course, bool(faults) or (is_told and not choice.server_wins))
        winner = (choice.side if choice.server_wins else -choice.side) if ending != "unfinished" or is_told else 0
        end = last.second_bounce if course.ending == "winner" and last.second_bounce else last.decided
        server = match.name(first.time, choice.side, first.partner if is_served else None)
        sources = [stroke.row.source for stroke in strokes if stroke.row.source != INFERRED]
        yield Point(
            point=number,
            start=first.time,
            end=round(min(end, last.view[1]), 3),
            set=set_ if is_scored else None,
            before=choice.score if is_scored else None,
            server=first.row.player or server if is_served else server if is_scored else None,
            server_end=ENDS[choice.side] if is_scored or is_served else None,
            serves=2 if faults or ending == "double fault" else 1 if course.is_served else None,
            shots=len(course.strokes),
            ending=ending,
            winner=(team_name(match.team_at(first.time, winner)) if match.teams else ENDS[winner]) if winner else None,
            winner_end=ENDS.get(winner),
            confidence=1.0 if is_stated else round(choice.confidence, 3),
            source=ANNOTATIONS if said or ANNOTATIONS in sources else next(iter(sources), INFERRED),
            is_swapped=bool(match.teams and match.team_at(first.time, 1) == match.teams[0]),
        )


def _sets(choices: Sequence[Choice], noted: Sequence[Sequence[PointNote]]) -> Iterator[int]:
    """The set number of each tennis point, counted on and back from those that the user has numbered."""
    stated = [[note.set - choice.set for note in said if note.set] for choice, said in zip(choices, noted, strict=True)]
    shift = next((shifts[-1] for shifts in stated if shifts), 0)
    for choice, shifts in zip(choices, stated, strict=True):
        shift = shifts[-1] if shifts else shift
        yield max(choice.set + shift, 1)


def _ending(course: Course, is_second_serve: bool) -> Ending:
    if course.is_fault:
        return "double fault" if is_second_serve else "unfinished"
    if course.ending == "winner" and course.is_served and len(course.strokes) == 1:
        return "ace"
    return "unfinished" if course.ending == "let" else course.ending


def _warnings(reading: _Reading, rallies: dict[int, Rally], scoring: Scoring | None) -> Iterator[str]:
    runs, search, choices = reading.lattice.runs, reading.search, reading.search.choices
    if scoring not in (None, search.order.scoring) and rallies:
        yield f"There is no score, as the play follows no match's order under {scoring} scoring. Highlights have none."
    starts = first_scores(search.order.scoring)
    if search.is_scored and not search.masks and choices[0].score._replace(changed_ends=False) not in starts:
        yield "The video begins within a set, so games count from the lowest score that fits. Give any point's score."
    if times := [f"{runs[run].start:.0f} s" for run in search.unmet]:
        yield f"The score given at {quoted(times)} cannot occur. Write points like 30-15, and games under games."
    if not search.is_scored and (times := [f"{runs[run].start:.0f} s" for run in sorted(search.candidates.scores)]):
        yield f"The score given at {quoted(times)} is not used, as the points follow no match's order from it."
    if gaps := [f"{runs[choice.first].start:.0f} s" for choice in choices if choice.follows_gap]:
        yield (
            f"The score counts points that were not found, before {quoted(gaps)}. Add them, or give the score there."
        )
    listed = {stroke.row.frame for rally in rallies.values() for stroke in rally.strokes}
    calls = (stroke for run in rallies for stroke in runs[run].strokes if stroke.row.outcome)
    if times := [f"{stroke.time:.0f} s" for stroke in calls if stroke.row.frame not in listed]:
        yield f"The call at {quoted(times)} is not used, as another call in its rally rules it out. Remove one."
    if not rallies and any(stroke.odds > 1 for run in runs for stroke in run.strokes):
        yield "No hit was served or returned, so none counts as play. The system's own events file has them all."
