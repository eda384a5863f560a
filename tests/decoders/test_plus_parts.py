from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.ball.track import BallTrack
from rallyflow.events.bodies import align_bodies
from rallyflow.events.systems.rallyarb_plus.candidates import Candidate, propose
from rallyflow.events.systems.rallyarb_plus.cleaning import sightings
from rallyflow.events.systems.rallyarb_plus.evidence import SLOT_RATE, Chances
from rallyflow.events.systems.rallyarb_plus.features import MIRROR, Path, describe
from rallyflow.events.systems.rallyarb_plus.flights import meet
from rallyflow.events.systems.rallyarb_plus.hitters import consult_players
from rallyflow.events.systems.rallyarb_plus.network import KINDS
from rallyflow.events.systems.rallyarb_plus.sequence import arbitrate

FRAMES = np.arange(40)
ARC = np.column_stack([300 + 11.3 * FRAMES, 200 + 0.9 * (FRAMES - 20) ** 2])


def dropped(xy):
    track = BallTrack(FRAMES / 50, xy, np.isfinite(xy[:, 0]), 50.0, 1920, 1080)
    return np.flatnonzero(track.detected & ~sightings(track)).tolist()


def candidate(time, kind, chance):
    return Candidate("H" if kind.endswith("hit") else "B", time, 0.01, {kind: chance}, serve=False)


def emitted(*candidates):
    return [chosen.time for chosen, _ in arbitrate(candidates, min_confidence=0.4)]


def test_cleaning_keeps_a_flight():
    assert dropped(ARC.round()) == []


@pytest.mark.parametrize(
    ("rows", "points", "wrong"),
    [
        (slice(10, 20), [*(ARC[9] + np.arange(1, 7)[:, None] * (9.4, -15.3)), *[(np.nan, np.nan)] * 4], range(10, 16)),
        (slice(10, 25), (900, 100), range(10, 25)),
        (10, ARC[9], [10]),
        (39, (-4, 500), [39]),
    ],
    ids=["coasted", "stuck", "a copy", "off-frame"],
)
def test_cleaning_drops_what_is_no_sighting(rows, points, wrong):
    xy = ARC.copy()
    xy[rows] = points
    assert dropped(xy.round()) == list(wrong)


def test_a_precise_track_keeps_a_nearly_straight_flight_into_a_gap():
    xy = np.column_stack([300 + 1.37 * FRAMES, 200 + 0.05 * (FRAMES - 20.1) ** 2]).round(2)
    xy[25:] = np.nan
    assert dropped(xy) == []


def test_the_features_of_a_mirrored_path_differ_only_in_sign():
    path = Path(FRAMES / 50, ARC / 1920, 9 / 16)
    mirrored = replace(path, points=path.points * (-1, 1) + (1, 0))
    np.testing.assert_allclose(describe(mirrored, -0.2, 40), describe(path, -0.2, 40) * MIRROR, atol=1e-5)


def test_a_candidate_gathers_the_chances_around_it():
    time = np.arange(200) / SLOT_RATE
    kinds = np.zeros((len(time), len(KINDS)))
    kinds[[58, 60, 62], KINDS.index("far hit")] = 0.2, 0.3, 0.2
    (found,) = propose(Chances(time, kinds, np.ones(len(time)), np.zeros(len(time))))
    assert (found.label, found.time, found.confidence("far hit")) == ("H", pytest.approx(1.0), pytest.approx(0.7))


@given(st.floats(0.9, 1.1), st.floats(-0.05, 0.05), st.floats(0, 0.12))
def test_flights_meet_at_the_contact(contact, error, half_gap):
    age = np.arange(0, 2, 1 / 50) - contact
    age = age[abs(age) >= half_gap, None]
    points = 0.3 + age * np.where(age < 0, (0.2, 0.3), (-0.3, -0.2)) + age**2 * (0, 0.2)
    meeting = meet(Path(age[:, 0] + contact, points, 9 / 16), contact + error, 0.05, -np.inf, np.inf)
    assert meeting.time == pytest.approx(contact, abs=0.004)
    assert meeting.point == pytest.approx((0.3, 0.3), abs=0.002)


def test_flights_abstain_where_one_is_not_seen():
    assert meet(Path(FRAMES / 50, ARC / 1920, 9 / 16), 0.77, 0.05, -np.inf, np.inf) is None


def test_the_order_of_the_rally_decides_a_doubtful_hit():
    doubtful = candidate(1.4, "far hit", 0.35)
    assert emitted(candidate(1, "far bounce", 0.9), doubtful, candidate(2.3, "near bounce", 0.9)) == [1, 1.4, 2.3]
    assert emitted(doubtful) == []


def test_one_player_does_not_hit_twice_in_an_instant():
    assert emitted(candidate(1, "far hit", 0.7), candidate(1.3, "far hit", 0.9)) == [1.3]


def test_a_wrist_at_the_ball_raises_a_hit_and_a_distant_one_lowers_it(scene):
    track = scene.track()
    path = Path(track.time, track.xy / track.width, 9 / 16)[track.detected]
    poses, hit = scene.poses(track), candidate(scene.live[2].time, "far hit", 0.5)
    hit.chances["near hit"] = 0.0
    away = replace(poses, keypoints=np.add(poses.keypoints, (400, 0, 0)))
    raised, lowered = (consult_players(hit, track, path, align_bodies(track, each)) for each in (poses, away))
    assert lowered.confidence("far hit") < 0.5 < raised.confidence("far hit")
