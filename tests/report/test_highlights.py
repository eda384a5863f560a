"""A video whose frames show their numbers, and whose sound clicks at known times."""

import av
import numpy as np
import pytest

from rallyflow.errors import RallyflowWarning
from rallyflow.match.points import Match
from rallyflow.report import cutting
from rallyflow.report.highlights import WHOLE_SIZE, paint_board, write_plays
from rallyflow.report.plays import list_plays
from rallyflow.report.scoreboard import Board
from rallyflow.shots.files import ShotRow
from rallyflow.video.measure import measure_timeline
from rallyflow.video.reader import open_video
from rallyflow.video.sound import SAMPLE_RATE, read_sound
from rallyflow.video.writer import write_video

HITS = {1: (3.0, 4.0), 2: (7.0,), 3: (15.0,)}
"""By rally. The margins of the first two overlap."""


def highlights(tmp_path, hits, has_sound):
    samples = np.zeros((2, 20 * SAMPLE_RATE), np.float32)
    for time in (3, 4, 7, 11, 15):
        samples[:, time * SAMPLE_RATE :][:, :240] = np.sin(np.arange(240) / 4)
    frames = ((frame / 10, np.full((64, 64, 3), 20 + frame, np.uint8)) for frame in range(200))
    write_video(tmp_path / "match.mp4", frames, 10, 0, iter([(0.0, samples)]) if has_sound else None)
    video = open_video(tmp_path / "match.mp4")
    shots = [ShotRow(rally=rally, shot=1, frame=0, time=time, source="") for rally in hits for time in hits[rally]]
    plays = list_plays(Match(shots=tuple(shots)))
    write_plays(video, measure_timeline(video), plays, ("A", "B"), tmp_path / "highlights.mp4", WHOLE_SIZE)
    return tmp_path / "highlights.mp4"


@pytest.mark.parametrize(("has_sound", "far_s"), [(True, 20), (True, 1), (False, 20)])
def test_the_rallies_are_kept_and_their_sound_stays_in_step(tmp_path, monkeypatch, has_sound, far_s):
    monkeypatch.setattr(cutting, "FAR_S", far_s)
    video = open_video(highlights(tmp_path, HITS, has_sound))
    numbers = [frame.rgb().mean() - 20 for frame in video.frames()]
    assert numbers == pytest.approx([*range(15, 90), *range(135, 170)], abs=3)
    if not has_sound:
        assert read_sound(video) is None
        return
    loud = np.concatenate([time + np.flatnonzero(piece[0] > 0.4) / SAMPLE_RATE for time, piece in read_sound(video)])
    assert loud[np.diff(loud, prepend=-1) > 0.1] == pytest.approx([1.5, 2.5, 5.5, 9.0], abs=0.005)


def test_each_rally_is_a_chapter(tmp_path):
    with av.open(highlights(tmp_path, HITS, True)) as container:
        chapters = [
            (float(each["start"] * each["time_base"]), each["metadata"]["title"]) for each in container.chapters()
        ]
    assert chapters == [(0, "Rally 1. 2 shots"), (4.5, "Rally 2. 1 shot"), (7.5, "Rally 3. 1 shot")]


def test_no_rally_gives_one_frame_and_a_warning(tmp_path):
    with pytest.warns(RallyflowWarning, match="No rally"):
        path = highlights(tmp_path, {}, True)
    with av.open(path) as container:
        assert len(list(container.decode(video=0))) == 1


@pytest.mark.parametrize("name", ["大坂なおみ", "郑钦文", "謝淑薇", "정현", "Σάκκαρη", "Nguyễn", "Соболенко", "أنس"])
def test_every_letter_of_a_name_has_a_glyph(name):
    def board(letter):
        return paint_board((letter, "."), Board((), (3, 2), ("30", "15"), 0), "", 40)

    assert np.array_equal(board("\U0010fffd"), board("?")), "A letter with no glyph is drawn as ?."
    assert not any(np.array_equal(board(letter), board("?")) for letter in name)
