"""The rules of scoring, against recorded matches and by their own logic."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.points.hawkeye import match_names, read_match
from rallyflow.match.score import Score, steps


def after(winners, scoring="ad", score=Score()):  # noqa: B008
    """The usual step after these points, each won by the server (s) or the receiver (r)."""
    for winner in winners:
        score = (step := steps(score, winner == "s", scoring)[0]).score
    return step


def test_calls():
    calls = [after("srsrsrsrr"[:count]).score.call for count in range(1, 10)]
    assert calls == ["15-0", "15-15", "30-15", "30-30", "40-30", "40-40", "AD-40", "40-40", "40-AD"]


def test_a_deciding_point_ends_a_game_without_advantage():
    assert (after("srsrsrr", "no-ad").ends, after("srsrsrr", "no-ad").score.games) == ("game", (1, 0))


def test_a_tie_break_changes_its_server_every_two_points_and_its_ends_every_six():
    played = [after("s" * count, score=Score((6, 6), target=7)) for count in range(1, 13)]
    assert [step.changes_server for step in played] == [True, False] * 6
    assert [count for count, step in enumerate(played, 1) if step.score.changed_ends] == [6, 12]


@given(st.lists(st.booleans(), min_size=150, max_size=300), st.sampled_from(["ad", "no-ad", "tiebreak"]))
def test_play_goes_on_from_a_reduced_score_as_from_the_whole_one(winners, scoring):
    score = Score(target=7 * (scoring == "tiebreak"))
    for server_wins in winners:
        whole, reduced = (steps(each, server_wins, scoring) for each in (score, score.reduced()))
        assert [s._replace(score=s.score.reduced()) for s in whole] == [
            s._replace(score=s.score.reduced()) for s in reduced
        ]
        assert sum(step.probability for step in whole) == pytest.approx(1)
        score = whole[0].score


@pytest.mark.parametrize("index", range(10))
def test_the_recorded_winners_give_the_recorded_scores_servers_and_ends(data, index):
    """The files have the odd track of another point, and some stop before the match does."""
    points = read_match(data, match_names(data)[index])
    players = {point.server for point in points}
    states, wrong_ends = {(1, Score(), points[0].server, points[0].server_side)}, 0
    for point in points:
        states = {
            (number, score, server, side)
            for number, score, server, side in states
            if (number, sum(score.games) + 1, score.points) == (point.set, point.game, point.score)
            and (server, score.is_deuce_court) == (point.server, point.is_deuce_court)
        }
        assert states, (point.set, point.game, point.score)
        wrong_ends += all(side == -point.server_side for *_, side in states)
        states = {
            (
                number + (step.ends == "set"),
                step.score,
                (players - {server}).pop() if step.changes_server else server,
                -side if step.changes_server ^ step.score.changed_ends else side,
            )
            for number, score, server, side in states
            for step in steps(score, point.winner == server, "ad")
        }
    assert wrong_ends <= 3
