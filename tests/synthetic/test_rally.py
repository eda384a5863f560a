from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from rallyflow.geometry.camera import Camera
from rallyflow.synthetic.flight import aim, bounce, launch
from rallyflow.synthetic.rally import PLAYERS, simulate_rally
from rallyflow.synthetic.viewpoints import random_camera
from rallyflow.tennis import BALL_RADIUS, HALF_LENGTH, HALF_WIDTH, NET_HEIGHT

seeds = st.integers(0, 10**6)
rallies = st.builds(
    simulate_rally,
    seeds,
    st.integers(1, 10),
    server=st.sampled_from(PLAYERS),
    dribbles=st.integers(0, 2),
    fed=st.booleans(),
    pace=st.floats(11, 33),
    variety=st.floats(0, 1),
)
FLIGHT = launch(1.0, np.array([0.0, -11, 1]), np.array([2.0, 25, 4]), dip=3)


def test_a_flight_solves_its_equation_of_motion():
    def rates(_, state):
        return [*state[3:], *(FLIGHT.acceleration - FLIGHT.drag * state[3:])]

    end = solve_ivp(rates, (1, 1.8), [*FLIGHT.origin, *FLIGHT.velocity], rtol=1e-9).y[:, -1]
    assert end == pytest.approx([*FLIGHT.position(1.8), *FLIGHT.velocity_at(1.8)], abs=1e-4)


def test_a_bounce_starts_on_the_ground_and_loses_speed():
    after = bounce(FLIGHT, restitution=0.75, pace=0.6)
    assert after.origin[2] == pytest.approx(BALL_RADIUS)
    assert after.velocity == pytest.approx(FLIGHT.velocity_at(after.start) * (0.6, 0.6, -0.75))


@given(st.floats(0.3, 3), st.floats(-3, 8), st.floats(-2, 2))
def test_an_aimed_ball_arrives(duration, dip, swerve):
    target = np.array([3.0, 9, BALL_RADIUS])
    assert aim(2.0, FLIGHT.origin, target, duration, dip, swerve).position(2 + duration) == pytest.approx(target)


@given(rallies)
def test_a_rally_keeps_the_rules(rally):
    live = [contact for contact in rally.contacts if contact.tag in (None, "serve")]
    assert all(first.time < second.time for first, second in pairwise(rally.contacts))
    assert all(first != second for first, second in pairwise(contact.player for contact in live if contact.player))
    for hit, following in pairwise(live):
        assert hit.label == "H" or following.label == "H"
        if hit.label == "H":
            x, y, z = rally.ball(np.linspace(hit.time, following.time, 400)).T
            assert y[0] * y[-1] < 0
            assert z[np.abs(y).argmin()] > NET_HEIGHT
            assert following.label == "H" or (abs(x[-1]) < HALF_WIDTH["singles"] and abs(y[-1]) < HALF_LENGTH)


@given(rallies)
def test_the_ball_is_at_each_contact_and_never_jumps(rally):
    times = np.array([contact.time for contact in rally.contacts])
    np.testing.assert_allclose(rally.ball(times), [contact.position for contact in rally.contacts], atol=1e-6)
    assert np.abs(np.diff(rally.ball(np.arange(0, rally.duration, 0.002)), axis=0)).max() < 0.2


def test_variety_brings_in_smashes_and_half_volleys():
    def counts(variety):
        pairs = [pair for seed in range(40) for pair in pairwise(simulate_rally(seed, variety=variety).contacts)]
        hits = [(before, hit) for before, hit in pairs if hit.label == "H"]
        half_volleys = sum(before.label == "B" and hit.time - before.time < 0.1 for before, hit in hits)
        return sum(before.label == "H" and hit.position[2] > 2.3 for before, hit in hits), half_volleys

    assert counts(0) == (0, 0)
    assert min(counts(1)) >= 5


def test_a_seed_gives_one_rally():
    first, again, other = ([contact.time for contact in simulate_rally(seed).contacts] for seed in (3, 3, 4))
    assert first == again != other


def test_a_camera_projects_through_its_pinhole():
    camera = Camera.looking_at((0, -10, 1), (0, 0, 1), focal=1.0, width=1000, height=600)
    pixels = camera.project(np.array([(0, 0, 1), (1, 0, 3), (0, -20, 1)]))
    np.testing.assert_allclose(pixels, [(500, 300), (600, 100), (np.nan, np.nan)])


@given(seeds)
def test_a_random_camera_sees_the_net(seed):
    camera = random_camera(np.random.default_rng(seed))
    assert camera.sees(camera.project(np.array([0, 0, NET_HEIGHT])))
