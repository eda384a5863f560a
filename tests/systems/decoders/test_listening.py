"""rallyarb_plus with sound, on a rally whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.events.systems.rallyarb_plus import RallyArbPlus
from rallyflow.events.systems.rallyarb_plus.candidates import Candidate
from rallyflow.events.systems.rallyarb_plus.decoder import decode
from rallyflow.events.systems.rallyarb_plus.listening import Hearing
from rallyflow.geometry.camera import Camera
from rallyflow.video.onsets import Onsets

CAMERA = Camera.looking_at((0.5, -18, 1.7), (0, 0, 0.8), 0.6)


def noise(seed, seconds, loud=()):
    """Three chance onsets a second, a few of them as strong as the hits at the times `loud`."""
    rng = np.random.default_rng(seed)
    time = np.append(rng.uniform(0, seconds, 3 * seconds), loud)
    strength = np.append(rng.exponential(7, 3 * seconds), rng.uniform(20, 30, len(loud)))
    return Onsets(np.sort(time), strength[np.argsort(time)], np.array([0, seconds]))


@pytest.fixture(scope="module")
def rally(make_scene):
    return make_scene(4, CAMERA, shots=12)


@pytest.fixture(scope="module")
def hits(rally):
    return [contact for contact in rally.live if contact.label == "H"]


def heard(hits, lag):
    """With an echo of each."""
    times = np.array([hit.time + lag + np.linalg.norm(hit.position - CAMERA.position) / 343 for hit in hits])
    direct = noise(0, 25, times)
    time, strength = np.append(direct.time, times + 0.25), np.append(direct.strength, np.full(len(times), 15))
    return Onsets(np.sort(time), strength[np.argsort(time)], direct.span)


def decoded(track, onsets):
    return decode(track, None, RallyArbPlus(), onsets=onsets).events


def hide(track, times):
    return replace(track, detected=track.detected & (np.abs(track.time[:, None] - times - 0.1) > 0.35).all(axis=1))


@pytest.mark.parametrize("lag", [-0.4, -0.2, 0, 0.2])
def test_hidden_far_hits_are_timed_by_their_sound_whatever_its_lag(rally, hits, lag):
    track = hide(rally.track(60), [hit.time for hit in hits[1::4]])

    def errors(onsets):
        found = np.array([event.evidence["contact_time"] for event in decoded(track, onsets) if event.label == "H"])
        return np.array([np.abs(found - hit.time).min() for hit in hits[1::4]])

    assert np.median(errors(heard(hits, lag))) < min(0.015, np.median(errors(None)))


def test_a_hit_says_when_it_was_heard(rally, hits):
    offsets = [
        event.evidence["heard_after"] for event in decoded(rally.track(), heard(hits, 0.1)) if event.label == "H"
    ]
    distances = np.array([np.linalg.norm(hit.position - CAMERA.position) for hit in hits])
    assert offsets == pytest.approx(0.1 + distances / 343, abs=0.02)


def test_the_sound_of_another_rally_changes_nothing(rally, make_scene):
    track = rally.track()
    for seed in range(5, 10):
        others = [contact for contact in make_scene(seed, shots=12).live if contact.label == "H"]
        assert decoded(track, heard(others[1:], 0)) == decoded(track, None)


def test_knocks_in_a_pause_and_in_mid_flight_make_no_event(rally, hits):
    track = rally.track(times=np.arange(0, 25, 1 / 30))
    track = replace(track, detected=track.detected & (track.time < rally.live[-1].time + 0.4))
    knocks = [replace(hit, time=hit.time + 0.45) for hit in hits[2::4]]
    knocks += [replace(hits[0], time=time) for time in (22, 23.3, 24.5)]
    assert rally.verdicts(track, decoded(track, heard(hits + knocks, 0))) == {"correct"}


def test_hits_are_kept_where_the_sound_drops_out_or_one_end_is_not_heard(rally, hits):
    track = hide(rally.track(), [hit.time for hit in hits[7::2]])
    for audible in (hits[:7], hits[::2]):
        assert rally.verdicts(track, decoded(track, heard(audible, 0))) == {"correct"}


def sure_hits(times):
    kinds = ({"near hit": 0.99, "far hit": 0}, {"near hit": 0, "far hit": 0.99})
    return [Candidate("H", time, 0.01, kinds[n % 2], False, 24 * (n % 2) - 12) for n, time in enumerate(times)]


@given(st.floats(-0.4, 0.4), st.sampled_from([0, 1 / 343]), st.integers(0, 1000))
def test_the_lag_and_the_way_along_the_court_are_recovered(lag, slowness, seed):
    hits = sure_hits(1 + np.random.default_rng(seed).uniform(1, 1.6, 14).cumsum())
    hearing = Hearing.fit(noise(seed, 25, [hit.time + lag + slowness * hit.depth for hit in hits]), hits)
    assert hearing.delay(np.array([-12, 12])) == pytest.approx(lag + slowness * np.array([-12, 12]), abs=0.012)


def test_chance_onsets_pass_for_the_hits_no_more_often_than_is_stated():
    hits = sure_hits(np.arange(1, 9, 1.3))
    assert sum(Hearing.fit(noise(seed, 10), hits) is not None for seed in range(500)) <= 500 / 50
