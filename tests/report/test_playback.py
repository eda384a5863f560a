"""Which frames the cut videos have, and which files browsers play as they are."""

import functools
import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.match.points import Match, Point
from rallyflow.report.excerpts import choose_excerpts, excerpts_of_piece
from rallyflow.report.playback import plays_anywhere
from rallyflow.report.plays import list_plays
from rallyflow.shots.files import ShotRow
from rallyflow.study.playback import address_of
from rallyflow.video.pieces import Piece
from rallyflow.video.reader import open_video
from rallyflow.video.timeline import Timeline

FRAMES = 300


@given(
    steps=st.lists(st.sampled_from([0.04, 0.1, 0.3]), min_size=FRAMES, max_size=FRAMES),
    hits=st.lists(st.integers(0, FRAMES - 1), unique=True, max_size=6),
    count=st.integers(1, 9),
)
def test_the_pieces_show_each_frame_of_the_rallies_at_its_time_in_the_whole(steps, hits, count):
    time, flags = 7 + np.cumsum(steps), np.zeros(FRAMES, bool)
    timeline = Timeline(time, flags, flags, np.tile(np.eye(3), (FRAMES, 1, 1)), 10, 64, 64, first_frame=50)
    shots = [ShotRow(rally=row, shot=1, frame=50 + row, time=time[row], source="") for row in sorted(hits)]
    whole = choose_excerpts(timeline, list_plays(Match(shots=tuple(shots))))

    def shown(excerpts):
        return {frame: time[frame - 50] - excerpt.origin for excerpt in excerpts for frame in excerpt.frames}

    pieces = [excerpts_of_piece(timeline, whole, Piece(number, count)) for number in range(count)]
    assert all(pieces) and shown(functools.reduce(operator.iadd, pieces, [])) == pytest.approx(shown(whole))
    assert {shot.frame for shot in shots} <= shown(whole).keys()
    lengths = [steps[frame - 49] for frame in list(shown(whole))[:-1]]
    assert list(shown(whole).values()) == pytest.approx(np.cumsum([0, *lengths]))


def test_a_point_that_was_added_by_hand_has_its_frames():
    time, flags = np.arange(FRAMES) / 10, np.zeros(FRAMES, bool)
    timeline = Timeline(time, flags, flags, np.tile(np.eye(3), (FRAMES, 1, 1)), 10, 64, 64)
    added = Point(point=1, start=20, end=20, shots=0, ending="unfinished", confidence=1, source="annotations")
    [excerpt] = choose_excerpts(timeline, list_plays(Match(points=(added,))))
    assert excerpt.frames == range(120, 220)
    plays = list_plays(Match(points=(added,), shots=(ShotRow(frame=140, time=14, source=""),)))
    assert [play.stretches for play in plays] == [[[12.5, 16]], [[16, 22]]]


@pytest.mark.parametrize(
    ("name", "options", "is_played"),
    [
        ("a.MOV", {"rotation": 270, "full_range": True}, True),
        ("a.webm", {"codec": "libvpx-vp9"}, True),
        ("a.mkv", {}, False),
        ("a.mp4", {"codec": "libx265"}, False),
        ("a.mp4", {"pixels": "yuv420p10le"}, False),
        ("a.mp4", {"pixels": "yuv422p"}, False),
        ("a.mp4", {"mirrored": True}, False),
    ],
)
def test_only_what_every_browser_decodes_goes_without_a_copy(encode, tmp_path, name, options, is_played):
    path = encode(tmp_path / name, ((frame / 25, np.zeros((64, 96, 3), np.uint8)) for frame in range(5)), **options)
    assert plays_anywhere(open_video(path)) == is_played
    assert not plays_anywhere(open_video(path, slow_motion=4))


def test_a_videos_address_does_not_depend_on_where_the_study_lies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert address_of("in/a #1.mp4") == address_of(f"{tmp_path}/in/a #1.mp4") == "./../in/a%20%231.mp4"
    assert address_of("/footage/é.mp4") == "file:///footage/%C3%A9.mp4"
