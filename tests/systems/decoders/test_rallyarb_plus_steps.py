from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.ball.track import BallTrack
from rallyflow.events.systems.rallyarb_plus.candidates import Candidate, propose
from rallyflow.events.systems.rallyarb_plus.cleaning import Observations, is_observation
from rallyflow.events.systems.rallyarb_plus.features import BIN_RATE, TRACK_MIRROR, track_features
from rallyflow.events.systems.rallyarb_plus.network import OUTPUTS, Probabilities, window_features
from rallyflow.events.systems.rallyarb_plus.parabolas import fit_parabolas
from rallyflow.events.systems.rallyarb_plus.sequence import arbitrate

FRAMES = np.arange(40)
ARC = np.column_stack([300 + 11.3 * FRAMES, 200 + 0.9 * (FRAMES - 20) ** 2])


def dropped(xy):
    track = BallTrack(FRAMES / 50, xy, np.isfinite(xy[:, 0]), 50.0, 1920, 1080)
    return np.flatnonzero(track.detected & ~is_observation(track)).tolist()


def candidate(time, kind, probability):
    return Candidate("H" if kind.endswith("hit") else "B", time, 0.01, {kind: probability}, is_serve=False)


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
def test_cleaning_drops_what_is_no_observation(rows, points, wrong):
    xy = ARC.copy()
    xy[rows] = points
    assert dropped(xy.round()) == list(wrong)


def test_a_precise_track_keeps_a_nearly_straight_flight_into_a_gap():
    xy = np.column_stack([300 + 1.37 * FRAMES, 200 + 0.05 * (FRAMES - 20.1) ** 2]).round(2)
    xy[25:] = np.nan
    assert dropped(xy) == []


def test_the_features_of_a_mirrored_track_differ_only_in_sign():
    ball = Observations(FRAMES / 50, ARC / 1920, 9 / 16)
    mirrored = replace(ball, xy=ball.xy * (-1, 1) + (1, 0))
    np.testing.assert_allclose(
        track_features(mirrored, -0.2, 40), track_features(ball, -0.2, 40) * TRACK_MIRROR, atol=1e-5
    )


def test_a_candidate_gathers_the_probabilities_around_it():
    time = np.arange(200) / BIN_RATE
    outputs = np.zeros((len(time), len(OUTPUTS)))
    outputs[[58, 60, 62], OUTPUTS.index("far hit")] = 0.2, 0.3, 0.2
    (found,) = propose(Probabilities(time, outputs))
    assert (found.label, found.time, found.confidence("far hit")) == ("H", pytest.approx(1.0), pytest.approx(0.7))


@given(st.floats(0.9, 1.1), st.floats(-0.05, 0.05), st.floats(0, 0.12))
def test_flights_meet_at_the_contact(contact, error, half_gap):
    age = np.arange(0, 2, 1 / 50) - contact
    age = age[abs(age) >= half_gap, None]
    points = 0.3 + age * np.where(age < 0, (0.2, 0.3), (-0.3, -0.2)) + age**2 * (0, 0.2)
    fit = fit_parabolas(Observations(age[:, 0] + contact, points, 9 / 16), contact + error, 0.05, -np.inf, np.inf)
    assert fit.time == pytest.approx(contact, abs=0.004)
    assert fit.xy == pytest.approx((0.3, 0.3), abs=0.002)


def test_flights_abstain_where_one_is_not_seen():
    assert fit_parabolas(Observations(FRAMES / 50, ARC / 1920, 9 / 16), 0.77, 0.05, -np.inf, np.inf) is None


def test_the_order_of_the_rally_decides_a_doubtful_hit():
    doubtful = candidate(1.4, "far hit", 0.35)
    assert emitted(candidate(1, "far bounce", 0.9), doubtful, candidate(2.3, "near bounce", 0.9)) == [1, 1.4, 2.3]
    assert emitted(doubtful) == []


def test_one_player_does_not_hit_twice_in_an_instant():
    assert emitted(candidate(1, "far hit", 0.7), candidate(1.3, "far hit", 0.9)) == [1.3]


def test_a_contact_beyond_the_frames_keeps_only_its_share_within_them():
    outputs = np.zeros((200, len(OUTPUTS)))
    outputs[58:62, OUTPUTS.index("far hit")] = 0.25
    (found,) = propose(Probabilities(np.arange(200) / BIN_RATE, outputs).between(60 / BIN_RATE, 3))
    assert found.confidence("far hit") == pytest.approx(0.375)


def test_the_network_is_told_which_steps_were_not_filmed():
    ball = Observations(FRAMES / 50, ARC / 1920, 9 / 16)
    assert window_features(ball, ball.time, -0.2)[:40, -1].tolist() == [1] * 6 + [0] * 24 + [1] * 10
