"""Scoreboards and plays of matches that are played by script."""

import random

import numpy as np
import pytest

from rallyflow.match.points import ENDS, Match, Point
from rallyflow.match.score import Score, steps
from rallyflow.report.plays import choose_plays, list_plays
from rallyflow.report.scoreboard import Board, standings
from rallyflow.shots.files import ShotRow


def played(winners, scoring="ad", score=Score(), seconds=20.0):  # noqa: B008
    """Ana (0) serves first, from the near end. Each point is one shot by its winner."""
    points, shots, server, is_swapped, number = [], [], 0, False, 1
    for index, winner in enumerate(map(int, winners), 1):
        ends = [ENDS[1 if team ^ is_swapped else -1] for team in (server, winner)]
        name, time = ("Ana", "Bea")[winner], seconds * index
        cells = {"server_end": ends[0], "winner_end": ends[1], "is_swapped": is_swapped, "winner": name, "set": number}
        cells |= {"shots": 1, "ending": "winner", "confidence": 1, "source": ""}
        points.append(Point(point=index, start=time, end=time + 1, before=score, **cells))
        shots.append(ShotRow(point=index, rally=index, frame=0, time=time, player=name, source=""))
        step = steps(score, winner == server, scoring)[0]
        score, server, number = step.score, server ^ step.changes_server, number + (step.ends == "set")
        is_swapped ^= score.changed_ends
    return Match(tuple(points), tuple(shots), scoring=scoring, teams=(("Ana",), ("Bea",)))


def test_a_set_with_a_tie_break_and_the_start_of_the_next():
    tie_break = "10" * 5 + "11"
    *_, set_point, first, second = standings(played("00001111" * 6 + tie_break + "01"))
    assert set_point.before == Board((), (6, 6), ("5", "6"), 0) and set_point.stakes == ("set point",)
    assert set_point.after == Board(((6, 7),), None, None, None)
    assert set_point.otherwise == Board((), (6, 6), ("6", "6"), 0)
    assert first.before == Board(((6, 7),), (0, 0), ("0", "0"), 1)
    assert second.after.points == ("15", "15") and second.after.games_line == "6\N{EN DASH}7 0\N{EN DASH}0"


def test_a_tie_break_that_is_a_whole_set_shows_its_points():
    *_, last = standings(played("0001110000", "tiebreak", Score(target=7)))
    assert last.after.sets == ((7, 3),)


@pytest.mark.parametrize("scoring", ["ad", "no-ad"])
def test_each_score_follows_from_the_one_before_unless_a_point_is_missing(scoring):
    match = played(random.Random(0).choices("01", k=300), scoring)
    assert not any(standing.follows_gap for standing in standings(match))
    lacking = Match(match.points[:40] + match.points[41:], scoring=scoring)
    assert [index for index, standing in enumerate(standings(lacking)) if standing.follows_gap] == [40]


def test_break_points_are_chosen_by_their_tag():
    plays = list_plays(played("111000" + "11"))
    chosen = choose_plays(plays, {"stake": "break point", "winner": "Ana"})
    assert [play.point.point for play in chosen] == [4, 5, 6]
    assert [play.summary for play in choose_plays(plays, {"stake": "break point", "player": "Bea"})] == ["Bea: winner"]


@pytest.mark.parametrize("seconds", [1.0, 2.5, 20.0])
def test_plays_never_overlap_and_each_holds_its_hit(seconds):
    plays = list_plays(played("0101", seconds=seconds))
    edges = [edge for play in plays for edge in (play.stretches[0][0], play.start, play.stretches[0][1])]
    assert (np.diff(edges) >= 0).all()
