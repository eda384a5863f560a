from rallyflow.shots.files import ShotRow
from rallyflow.shots.statistics import Tally, by_stroke, first_serves


def shot(time, stroke="serve", outcome="in", player="A", **cells):
    return ShotRow(
        rally=1, shot=1, frame=0, time=time, player=player, stroke=stroke, outcome=outcome, source="", **cells
    )


def test_counts_and_speeds_by_stroke_leave_out_what_is_not_known():
    outcomes = {"in": 100, "volleyed": 60, "out": 130, "net": None, "too close": 90}
    shots = [shot(0, "forehand", outcome, speed_kmh=speed) for outcome, speed in outcomes.items()]
    assert by_stroke([*shots, shot(0, None, None)]) == {
        "forehand": Tally(shots=5, good=2, out=1, net=1, median_kmh=95, top_kmh=130),
        None: Tally(shots=1, good=0, out=0, net=0, median_kmh=None, top_kmh=None),
    }


def test_a_let_is_no_first_serve():
    shots = [shot(0, outcome="let", role="first serve"), shot(9, outcome="net", role="first serve")]
    assert first_serves([*shots, shot(20, role="second serve")]) == shots[1:]
