"""Matches that are played by script, and decoded from their strokes."""

import random
from dataclasses import dataclass, field, replace

import pytest

from rallyflow.events.event import Event, Events, PointNote
from rallyflow.match.decoding import decode_match
from rallyflow.match.evidence import Evidence, Stroke
from rallyflow.match.points import ENDS, Match
from rallyflow.match.score import Score, steps
from rallyflow.match.statistics import statistics_rows
from rallyflow.shots.calls import TARGETS, Fate
from rallyflow.shots.files import ShotRow

pytestmark = pytest.mark.filterwarnings("error")
FATES = {
    "i": Fate(0.01, dict.fromkeys(TARGETS, 0.99), is_known=True),
    "o": Fate(0.01, dict.fromkeys(TARGETS, 0.01), is_known=True),
    "n": Fate(0.99, is_known=True),
    "c": Fate(0.01, dict.fromkeys(TARGETS, 0.5), is_known=True),
    "l": Fate(0.01, dict.fromkeys(TARGETS, 0.99), cord=1.0, is_known=True),
    "t": Fate(0.01, dict.fromkeys(TARGETS, 0.99) | {"singles": 0.01}, is_known=True),
}
"""In, out, net, too close to call, in off the net cord, and in the tramlines."""
TEAMS = ("Ana",), ("Bea",)


@dataclass
class Script:
    scoring: str = "ad"
    score: Score = field(default_factory=Score)
    side: int = -1
    time: float = 20.0
    strokes: list = field(default_factory=list)
    truth: list = field(default_factory=list)

    def rally(self, fates, side, is_served=True):
        for index, fate in enumerate(fates):
            stroke = Stroke(
                row=ShotRow(frame=round(30 * self.time), time=round(self.time, 3), speed_kmh=100.0, source="system"),
                side=side * (-1) ** index,
                odds=3000.0,
                serve=0.99 if is_served and not index else 1e-4,
                from_right=0.99 if self.score.is_deuce_court else 0.01,
                fate=FATES[fate],
                decided=round(self.time + 0.7, 3),
                view=(0, 1e5),
                follows_pause=not index,
            )
            self.strokes.append(stroke)
            self.time += 1.2
        self.time += 8

    def point(self, rallies, server_wins):
        """`rallies` has a letter of FATES for each stroke, and a space before each further serve."""
        self.truth.append((round(self.time, 3), self.score, ENDS[self.side if server_wins else -self.side]))
        for fates in rallies.split():
            self.rally(fates, self.side)
        step = steps(self.score, server_wins, self.scoring)[0]
        self.score, self.side = step.score, -self.side if step.changes_server ^ step.score.changed_ends else self.side
        self.time += 10
        return self

    def points(self, winners):
        for winner in winners:
            self.point("iii" if winner == "s" else "iio", winner == "s")
        return self

    def decode(self, *notes, hits=(), **rules):
        evidence = Evidence(tuple(self.strokes), has_court=True)
        return decode_match(evidence, Events(30, tuple(hits), (), notes), **rules)


def decoded(match):
    return [(point.start, point.before, point.winner_end) for point in match.points]


def games(count):
    return Script().points("ssrss" * count)


@pytest.mark.parametrize("scoring", ["ad", "no-ad", "tiebreak"])
def test_a_match_gives_its_scoring_and_every_score(scoring):
    script = Script(scoring, Score(target=7 * (scoring == "tiebreak")))
    match = script.points(random.Random(1).choices("sr", k=120)).decode()
    assert (match.scoring, decoded(match)) == (scoring, script.truth)


@pytest.mark.parametrize(
    ("rallies", "server_wins", "row"),
    [
        ("i", True, (1, 1, "ace")),
        ("n i", True, (2, 1, "ace")),
        ("o n", False, (2, 1, "double fault")),
        ("l o l iin", False, (2, 3, "net")),
        ("oi io", True, (2, 2, "out")),
        ("ii", False, (1, 2, "winner")),
    ],
)
def test_faults_lets_and_endings(rallies, server_wins, row):
    script = games(1).point(rallies, server_wins).points("ssss" * 3)
    match = script.decode()
    assert decoded(match) == script.truth
    assert (match.points[5].serves, match.points[5].shots, match.points[5].ending) == row


@pytest.mark.parametrize(("server_wins", "outcome"), [(True, "in"), (False, "out")])
def test_the_next_serve_settles_a_close_call(server_wins, outcome):
    script = games(1).points("sss").point("iic", server_wins).points("ssss" * 3)
    match = script.decode()
    assert decoded(match) == script.truth and match.points[8].confidence > 0.9
    assert [shot.outcome for shot in match.shots if shot.point == 9] == ["in", "in", outcome]


def test_a_call_that_nothing_settles_is_the_least_sure():
    match = games(2).point("iic", True).decode()
    assert match.points[-1].confidence < 0.9 < min(point.confidence for point in match.points[:-1])


def test_the_warm_up_and_balls_that_are_knocked_back_are_no_play():
    script = Script()
    for side in (1, -1, 1):
        script.rally("i" * 8, side, is_served=False)
    for side in (-1, 1):
        for fates in "iioini":
            script.rally(fates, side)
    for _ in range(4):
        script.points("ssrss").rally("i", 1, is_served=False)
    match = script.decode()
    assert decoded(match) == script.truth and len(match.shots) == 3 * len(script.truth)


def highlights(count):
    script = Script()
    for index in random.Random(0).choices(range(4), k=count):
        script.score, script.side = Score(points=(index % 2, 0)), (-1, 1)[index // 2]
        script.point("iii", True)
    return script


def test_highlights_have_points_and_no_score():
    script = highlights(30)
    assert decoded(script.decode()) == [(time, None, winner) for time, _, winner in script.truth]


@pytest.mark.parametrize("count", [4, 12, 30])
def test_a_stated_score_loses_no_point_of_highlights(count):
    script = highlights(count)
    time, score, _ = script.truth[0]
    match = script.decode(PointNote(time, score=score.call, games=(2, 1)))
    assert [(p.start, p.winner_end) for p in match.points] == [(time, winner) for time, _, winner in script.truth]
    assert count < 5 or (match.scoring == "none" and "is not used" in match.warnings[0])


def test_a_stated_score_scores_points_that_are_too_few_to_seem_a_match():
    script = Script(score=Score((2, 1), (1, 0))).points("sr")
    assert script.decode().scoring == "none"
    assert decoded(script.decode(PointNote(script.truth[0][0], score="15-0", games=(2, 1)))) == script.truth


@pytest.mark.parametrize("scoring", ["ad", "no-ad", "tiebreak"])
@pytest.mark.parametrize("count", [4, 12, 30])
def test_a_stated_scoring_loses_no_point_of_highlights(scoring, count):
    script = highlights(count)
    match = script.decode(scoring=scoring)
    assert decoded(match) == [(time, None, winner) for time, _, winner in script.truth]
    assert "There is no score" in match.warnings[0]


@pytest.mark.parametrize("winners", ["s", "sr", "srrs"])
def test_a_stated_scoring_scores_points_that_are_too_few_to_seem_a_match(winners):
    script = Script().points(winners)
    match = script.decode(scoring="ad")
    assert (decoded(match), match.warnings) == (script.truth, ())


@pytest.mark.parametrize("noted", [0, 7, 14])
@pytest.mark.parametrize(
    "score", [Score((7, 8)), Score((6, 6)), Score((8, 8)), Score((22, 23)), Score((6, 6), (13, 13), 7)]
)
def test_a_stated_score_in_a_long_set_or_tie_break_is_kept_whole(score, noted):
    script = Script(score=score).points("ssrss" * 3 if not score.target else "ss" * 8)
    time, stated, _ = script.truth[noted]
    match = script.decode(PointNote(time, score=stated.call, games=stated.games))
    assert [(point.before[:2], point.game) for point in match.points] == [
        (before[:2], sum(before.games) + 1) for _, before, _ in script.truth
    ]


def test_a_film_that_begins_within_a_game_asks_for_the_score():
    script = Script(score=Score((3, 2), (1, 0))).points("srss" + "ssrss" * 3)
    assert "begins within a set" in script.decode().warnings[0]
    assert not script.decode(PointNote(script.truth[0][0], games=(3, 2))).warnings


def practice():
    script = Script()
    for _ in range(5):
        script.rally("iiioiii", -1, is_served=False)
    return script


@pytest.mark.parametrize("scoring", [None, "ad"])
def test_practice_has_rallies_and_no_points(scoring):
    match = practice().decode(scoring=scoring)
    assert not match.points and {shot.rally for shot in match.shots} == {1, 2, 3, 4, 5}


@pytest.mark.parametrize("has_court", [True, False])
@pytest.mark.parametrize("delay", [-4, 0, 3])
def test_a_change_of_ends_in_practice_trades_the_names_and_makes_no_point(has_court, delay):
    script = practice()
    said = Events(30, (), (), (PointNote(script.strokes[14].time + delay, changed_ends=True),))
    match = decode_match(Evidence(tuple(script.strokes), has_court), said, players=TEAMS)
    near = {shot.rally: shot.player for shot in match.shots if shot.end == "near"}
    assert not match.points and list(near.values()) == ["Ana", "Ana", "Bea", "Bea", "Bea"]


@pytest.mark.parametrize("delay", [-6, 0])
def test_a_change_of_ends_against_the_rules_counts_from_its_pause_or_its_point(delay):
    script = games(2)
    script.side, script.score = -script.side, script.score._replace(changed_ends=False)
    script.points("ssrss" * 2)
    match = script.decode(PointNote(script.truth[10][0] + delay, changed_ends=True), players=TEAMS)
    assert decoded(match) == script.truth
    assert [point.server for point in match.points[::5]] == ["Ana", "Bea", "Ana", "Bea"]


@pytest.mark.parametrize(("count", "per_box"), [(5, 5), (30, 30), (30, 6), (30, 1)])
@pytest.mark.parametrize("seed", range(3))
def test_practised_serves_are_shots_and_no_points(seed, count, per_box):
    script, fates = Script(), random.Random(seed).choices("iiion", k=count)
    for index, fate in enumerate(fates):
        script.score = Score(points=(index // per_box % 2, 0))
        script.rally(fate, -1)
    match = script.decode()
    assert not match.points and [(shot.stroke, shot.point) for shot in match.shots] == [("serve", None)] * count
    assert [shot.outcome == "net" for shot in match.shots] == [fate == "n" for fate in fates]
    [row] = statistics_rows([("serves", match, [])])
    assert (row["shots"], row["points"], row["aces"], row["double_faults"]) == (count, 0, 0, 0)


def test_unreturned_serves_are_points_in_a_games_order_or_between_cuts():
    script = Script().point("o o", False).point("n i", True).point("i", True)
    assert [point.ending for point in script.decode().points] == ["double fault", "ace", "ace"]
    script = Script()
    for _ in range(10):
        script.rally("i", -1)
    script.strokes = [replace(stroke, view=(stroke.time - 3, stroke.time + 4)) for stroke in script.strokes]
    assert [point.ending for point in script.decode().points] == ["ace"] * 10


def test_play_in_the_tramlines_is_doubles():
    script = Script()
    for _ in range(8):
        script.point("ittii", True)
    match = script.decode()
    assert (match.lines, decoded(match)) == ("doubles", script.truth)


def test_players_keep_their_names_across_changes_of_ends():
    points = games(4).decode(players=TEAMS).points[::5]
    assert [(point.server, point.server_end) for point in points] == [
        ("Ana", "near"),
        ("Bea", "near"),
        ("Ana", "far"),
        ("Bea", "far"),
    ]


def test_a_stated_winner_counts_against_the_ball_and_the_score():
    script = games(3)
    for index, (time, _, winner) in enumerate(script.truth):
        other = "near" if winner == "far" else "far"
        point = script.decode(PointNote(time + 1, other), scoring="ad").points[index]
        assert (point.start, point.winner_end, point.confidence, point.source) == (time, other, 1, "annotations")


@pytest.mark.parametrize(("outcome", "winner"), [("out", "far"), ("net", "far"), ("in", "near")])
def test_a_stated_outcome_counts_against_the_flight(outcome, winner):
    script = Script().point("iio" if outcome == "in" else "iii", True)
    last = script.strokes[-1].row
    match = script.decode(hits=[Event(last.frame, last.time, "H", outcome=outcome)])
    assert (match.shots[-1].outcome, match.points[0].winner_end) == (outcome, winner)


def test_a_stated_outcome_ends_a_rally_however_long_they_played_on():
    script = games(1).point("i" * 21, True).points("sss")
    hit = script.strokes[17].row
    point = script.decode(hits=[Event(hit.frame, hit.time, "H", outcome="net")]).points[5]
    assert (point.shots, point.ending) == (3, "net")


def test_a_stated_outcome_keeps_a_first_point_whose_serve_was_missed():
    script = Script().point("i" * 7, True).points("srss" + "ssrss" * 2)
    del script.strokes[:2]
    hit = script.strokes[1].row
    match = script.decode(hits=[Event(hit.frame, hit.time, "H", outcome="out")])
    assert decoded(match)[1:] == script.truth[1:] and (match.shots[1].frame, match.shots[1].outcome) == (
        hit.frame,
        "out",
    )


def test_a_point_that_is_added_soon_after_a_removed_fault_stays():
    match = Script().point("o", True).decode(PointNote(20, is_point=False), PointNote(39, is_point=True))
    assert [point.start for point in match.points] == [39]


def test_a_point_is_removed_by_a_moment_between_its_serves_and_its_neighbours_stay():
    script = Script().point("i", True).point("n iii", True).point("o o", False).points("ss")
    starts = [time for time, _, _ in script.truth]
    for index, delay in [(0, 0), (1, 5), (2, 5)]:
        match = script.decode(PointNote(starts[index] + delay, is_point=False), scoring="none")
        assert [point.start for point in match.points] == starts[:index] + starts[index + 1 :]


def test_a_score_that_cannot_occur_is_reported_and_changes_nothing():
    script = games(3)
    match = script.decode(PointNote(script.truth[6][0], score="3-2", games=(2, 3)))
    assert decoded(match) == script.truth and "cannot occur" in match.warnings[0]


def test_a_stated_winner_counts_even_against_a_stated_outcome():
    script = Script().point("i", True)
    serve = script.strokes[0].row
    hit = Event(serve.frame, serve.time, "H", outcome="out")
    assert script.decode(PointNote(serve.time, "near", True), hits=[hit]).points[0].winner_end == "near"


def test_a_stated_let_joins_a_serve_to_the_next():
    script = Script().point("i iii", True)
    serve = script.strokes[0].row
    [point] = script.decode(hits=[Event(serve.frame, serve.time, "H", outcome="let")]).points
    assert (point.start, point.serves, point.shots) == (serve.time, 1, 3)


def test_one_corrected_stroke_tells_the_hand_for_the_players_others():
    script = Script().point("iiiii", True)
    on_the_left = (-10.0, -2.0, -10.0), (-1.0, -10.0, -10.0)  # A right-hander's backhand, or a left-hander's forehand.
    script.strokes[1::2] = [replace(stroke, swing=on_the_left) for stroke in script.strokes[1::2]]
    assert [shot.stroke for shot in script.decode().shots[1::2]] == ["forehand", "forehand"]
    first = script.strokes[1].row
    match = script.decode(hits=[Event(first.frame, first.time, "H", stroke="backhand")])
    assert [shot.stroke for shot in match.shots[1::2]] == ["backhand", "backhand"]


@pytest.mark.parametrize("outcome", ["let", "out"])
def test_a_called_serve_stays_when_the_rally_after_it_is_removed(outcome):
    script = games(2).point("i iii", True).points("srss" + "ssrss")
    serve, following = (stroke.row for stroke in script.strokes[30:32])
    hit = Event(serve.frame, serve.time, "H", outcome=outcome)
    match = script.decode(PointNote(following.time, is_point=False), hits=[hit])
    outcomes = {shot.frame: shot.outcome for shot in match.shots}
    assert match.scoring == "ad" and outcomes[serve.frame] == outcome and following.frame not in outcomes


@pytest.mark.parametrize(("first", "second"), [("let", "net"), ("out", "let"), ("net", "out")])
def test_of_two_calls_that_end_a_rally_the_first_counts_and_the_other_is_reported(first, second):
    script = games(1).point("i" * 7, True).points("sss" + "ssrss")
    rows = script.strokes[17].row, script.strokes[20].row
    hits = [Event(row.frame, row.time, "H", outcome=call) for row, call in zip(rows, (first, second), strict=True)]
    match = script.decode(hits=hits)
    assert [shot.outcome for shot in match.shots if rows[0].time <= shot.time <= rows[1].time] == [first]
    assert any(f"{rows[1].time:.0f} s' is not used" in warning for warning in match.warnings)


@pytest.mark.parametrize("seed", range(30))
def test_no_call_is_lost_among_random_corrections(seed):
    rng, script = random.Random(seed), Script()
    for rallies in rng.choices(["i", "l iii", "o iio", "n o", "iiiin"], k=rng.randint(1, 8)):
        script.point(rallies, rng.random() < 0.5)
    serves = [stroke.row for stroke in script.strokes if stroke.serve > 0.5]
    hits, notes = [], []
    for row in serves:
        if rng.random() < 0.4:
            hits.append(Event(row.frame, row.time, "H", outcome=rng.choice(["let", "let", "in", "out", "net"])))
        elif rng.random() < 0.5:
            said = {"is_point": False}, {"winner_end": "far"}, {"changed_ends": True}, {"score": "15-0"}
            notes.append(PointNote(row.time, **rng.choice(said)))
    match = script.decode(*notes, hits=hits, scoring=rng.choice([None, "ad", "none"]))
    assert {(hit.frame, hit.outcome) for hit in hits} <= {(shot.frame, shot.outcome) for shot in match.shots}


def test_a_point_is_removed_and_added():
    script = games(3)
    time, _, winner = script.truth[6]
    assert time not in [point.start for point in script.decode(PointNote(time + 1, is_point=False)).points]
    script.strokes = [stroke for stroke in script.strokes if not time <= stroke.time < time + 5]
    assert "not found" in script.decode().warnings[0]
    match = script.decode(PointNote(time, winner, is_point=True))
    assert (decoded(match), match.warnings) == (script.truth, ())


@pytest.mark.parametrize("scoring", ["ad", "none"])
def test_a_point_that_is_added_after_a_change_of_ends_has_the_right_names(scoring):
    script = games(3)
    time, _, winner = script.truth[5]
    script.strokes = [stroke for stroke in script.strokes if not time <= stroke.time < time + 5]
    match = script.decode(PointNote(time, winner, is_point=True, changed_ends=True), players=TEAMS, scoring=scoring)
    assert [(point.winner, point.winner_end) for point in match.points[4:7]] == [
        ("Ana", "near"),
        *[("Bea", "near")] * 2,
    ]


def test_a_stated_score_counts_before_and_after_its_point():
    script = Script(score=Score((3, 2), (1, 0))).points("srss" + "ssrss" * 3)
    time, score, _ = script.truth[6]
    match = script.decode(PointNote(time, score=score.call, games=score.games, set=2))
    assert decoded(match) == script.truth and {point.set for point in match.points} == {2}


def test_a_stated_change_of_ends_trades_the_names_in_highlights():
    script = Script().point("iii", True).point("iii", True)
    match = script.decode(PointNote(script.truth[1][0], changed_ends=True), players=TEAMS, scoring="none")
    assert [(point.winner, point.winner_end) for point in match.points] == [("Ana", "near"), ("Bea", "near")]


def test_evidence_and_a_match_are_stored_whole(tmp_path):
    script = games(2)
    evidence, match = Evidence(tuple(script.strokes), has_court=True), script.decode(players=TEAMS)
    evidence.save(tmp_path / "evidence.json")
    match.save(tmp_path / "match.json")
    assert Evidence.load(tmp_path / "evidence.json") == evidence
    assert Match.load(tmp_path / "match.json", match.shots) == match


def test_statistics_of_two_games():
    script = Script().point("i", True).point("n o", False).point("o iio", False).point("ii", False)
    script.point("in", True).point("iiii", False).points("ssss")
    match = script.decode(players=TEAMS, scoring="ad")
    rows = list(statistics_rows([("one", match, []), ("two", replace(match, points=(), shots=()), [])]))
    assert [(row.get("clip"), row["player"]) for row in rows] == [("one", "Ana"), ("one", "Bea")] + [
        (None, name) for name in ("Ana", "Bea")
    ]
    ana = {"points": 10, "points_won": 2, "games_won": 0, "aces": 1, "double_faults": 1, "first_serves": 6}
    ana |= {"first_serves_in": 4, "first_serves_won": 2, "second_serves": 2, "second_serves_in": 1}
    ana |= {"break_points_faced": 2, "break_points_saved": 1, "unforced_errors": 1, "first_returns_in": 4}
    bea = {"games_won": 2, "break_points": 2, "break_points_won": 1, "winners": 6, "forced_errors": 1}
    bea |= {"first_returns": 4, "first_returns_in": 2, "first_returns_won": 2, "second_returns_won": 1}
    for row, expected in zip(rows, [ana, bea] * 2, strict=True):
        assert {column: row[column] for column in expected} == expected


def test_a_player_with_no_shot_has_numbers_for_counts():
    rows = statistics_rows([("one", Script().point("i", True).decode(players=TEAMS), [])])
    receiver = next(row for row in rows if row["player"] == "Bea")
    assert [str(receiver[column]) for column in ("shots", "points", "points_won")] == ["0", "1", "0"]


def test_the_fastest_serve_is_not_the_one_that_is_least_sure():
    match = Script().point("i", True).point("i", True).point("i", True).decode(players=TEAMS)
    speeds = [(231.6, 53.2), (204.0, 6.0), (180.0, 2.0)]
    shots = [replace(shot, speed_kmh=kmh, speed_sd_kmh=sd) for shot, (kmh, sd) in zip(match.shots, speeds, strict=True)]
    rows = statistics_rows([("one", replace(match, shots=tuple(shots)), [])])
    assert [row["top_serve_kmh"] for row in rows] == [204.0, None] * 2


def test_a_partner_who_hits_no_ball_shares_the_points():
    script = Script().point("iii", True)
    script.strokes = [replace(stroke, partner=0) for stroke in script.strokes]
    rows = statistics_rows([("one", script.decode(players=(("Ana", "Cy"), ("Bea", "Di"))), [])])
    won = {row["player"]: (row["points_won"], row["shots"]) for row in rows}
    assert won == {"Ana": (1, 2), "Cy": (1, 0), "Bea": (0, 1), "Di": (0, 0)}
