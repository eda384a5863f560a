import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.video.onsets import Onsets, detect_onsets, find_onsets
from rallyflow.video.reader import open_video
from rallyflow.video.sound import SAMPLE_RATE
from rallyflow.video.writer import write_video

HITS = [0.5, 1.72, 9.999, 10.9]


def recording(hits=HITS, seconds=12):
    """Hiss and knocks, with a squeak at 3 s and a vowel at 5 s that are as loud."""
    rng, time = np.random.default_rng(0), np.arange(seconds * SAMPLE_RATE) / SAMPLE_RATE
    loudness = 0.002 + sum(0.2 * np.exp(-np.abs(time - hit) / 0.01) * (time >= hit) for hit in hits)
    squeak = 0.2 * np.sin(2 * np.pi * 3000 * time) * (abs(time - 3.1) < 0.1)
    vowel = sum(0.1 * np.sin(2 * np.pi * 150 * overtone * time) for overtone in range(1, 8)) * (abs(time - 5.1) < 0.1)
    return np.tile(loudness * rng.normal(size=len(time)) + squeak + vowel, (2, 1)).astype(np.float32)


SAMPLES = recording()


def pieces(samples=SAMPLES, size=1024, start=0.0):
    return ((start + first / SAMPLE_RATE, samples[:, first : first + size]) for first in range(0, len(samples.T), size))


def strongest(onsets, count=4):
    return sorted(onsets.time[np.argsort(-onsets.strength)[:count]])


def test_knocks_are_timed_and_outrank_a_squeak_and_a_vowel():
    assert strongest(find_onsets(pieces())) == pytest.approx(HITS, abs=0.008)


def test_the_start_of_a_recording_is_no_onset():
    onsets = find_onsets(pieces(np.pad(SAMPLES, ((0, 0), (SAMPLE_RATE // 5, 0)))))
    assert onsets.time[0] > onsets.span[0] > 0.2


def test_channels_of_opposite_sign_do_not_cancel():
    assert strongest(find_onsets(pieces(SAMPLES * np.float32([[1], [-1]])))) == pytest.approx(HITS, abs=0.008)


@given(st.integers(500, 600_000))
def test_the_size_of_the_pieces_changes_nothing(size):
    np.testing.assert_equal(vars(find_onsets(pieces(size=size))), vars(find_onsets(pieces())))


@pytest.mark.parametrize("shift", [-0.3, 0.25, 25.0])
def test_sound_that_starts_early_or_late_keeps_its_times(shift):
    assert strongest(find_onsets(pieces(start=shift), start=max(shift, 0) + 0.1)) == pytest.approx(
        np.add(HITS, shift), abs=0.008
    )


def test_a_hole_in_the_sound_moves_nothing_after_it():
    onsets = find_onsets(piece for piece in pieces() if not 6 < piece[0] < 8)
    assert all(np.abs(onsets.time - hit).min() < 0.008 for hit in HITS)


@pytest.mark.parametrize("samples", [0, 100, SAMPLE_RATE])
def test_silence_has_no_onsets(samples):
    assert len(find_onsets(pieces(np.zeros((2, samples), np.float32)))) == 0


def test_a_span_of_a_video_is_heard_with_its_margins(tmp_path):
    frames = [(index / 5, np.zeros((144, 144, 3), np.uint8)) for index in range(60)]
    write_video(tmp_path / "loud.mp4", frames, 5, sound=pieces())
    write_video(tmp_path / "mute.mp4", frames, 5)
    detect_onsets(open_video(tmp_path / "loud.mp4", 6, 7)).save(tmp_path / "onsets.npz")
    assert strongest(Onsets.load(tmp_path / "onsets.npz"), 3) == pytest.approx(HITS[1:], abs=0.012)
    assert strongest(detect_onsets(open_video(tmp_path / "loud.mp4", 11)), 2) == pytest.approx(HITS[2:], abs=0.012)
    assert len(detect_onsets(open_video(tmp_path / "mute.mp4"))) == 0
