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


def test_a_serve_after_a_fault_is_a_second_serve_and_the_next_is_a_first_again():
    double_fault = [shot(0, outcome="net"), shot(10, outcome="out")]
    same_side = [shot(50, outcome="too close", hit_x_m=1), shot(60, hit_x_m=0.8)]
    other_side = [shot(80, outcome="too close", hit_x_m=-1), shot(100, outcome="out", hit_x_m=1)]
    shots = [*double_fault, shot(30), shot(31, "forehand", player="B"), *same_side, *other_side, shot(110, player="B")]
    assert [serve.time for serve in first_serves(shots)] == [0, 30, 50, 80, 100, 110]
